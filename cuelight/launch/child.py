"""The launched program: it gets our terminal and signals, and we take its exit status."""

import asyncio
import os
import shutil
import signal
import sys
import termios
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

import anyio
import anyio.to_thread
import psutil
from anyio.abc import Process

from cuelight.errors import NoSuchProgram
from hooks.processes import POLITE, end_trees

INTERRUPTIONS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_FROM_THE_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
_PASSED_ON = (*_FROM_THE_KEYBOARD, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


def find(program: str) -> str:
    if path := shutil.which(program):
        return path
    raise NoSuchProgram(f"cannot run {program}: it is not on PATH, or not executable")


async def start(
    command: Sequence[str], environment: dict[str, str], stdin: int | None = None, stdout: int | None = None
) -> Process:
    child: Process | None = None
    early: list[signal.Signals] = []

    def pass_on(number: signal.Signals) -> None:
        if child is None:
            early.append(number)
        elif not (number in _FROM_THE_KEYBOARD and _terminal_signals_us_both()):
            with suppress(ProcessLookupError):
                child.send_signal(number)

    # Before the program starts, or a signal in between would end us and leave it running.
    for number in _PASSED_ON:
        if signal.getsignal(number) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, pass_on, number)
    child = await anyio.open_process(
        command, stdin=stdin, stdout=stdout, stderr=None, env=environment, pass_fds=_inherited_descriptors()
    )
    for number in early:
        with suppress(ProcessLookupError):
            child.send_signal(number)
    return child


async def stop(child: Process) -> None:
    with suppress(psutil.Error):
        if child.returncode is None:
            await anyio.to_thread.run_sync(end_trees, [psutil.Process(child.pid)], POLITE)


def exit_like(status: int) -> NoReturn:
    """A shell's loop ends on Ctrl-C only if the program died of that signal."""
    if -status in INTERRUPTIONS:
        signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    sys.exit(status if status >= 0 else 128 - status)


def _inherited_descriptors() -> list[int]:
    """Such as a shell's `<(...)`. Those that Python opens are not inheritable."""
    found = []
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):  # the listing's own, closed by now
            if descriptor > 2 and os.get_inheritable(descriptor):
                found.append(descriptor)
    return found


def _terminal_signals_us_both() -> bool:
    with suppress(OSError, termios.error), open("/dev/tty") as terminal:
        in_front = os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
        return in_front and bool(termios.tcgetattr(terminal)[3] & termios.ISIG)
    return False
