"""The launched program: it gets our terminal and signals, and we take its exit status."""

import os
import shutil
import signal
import sys
import termios
from collections.abc import Sequence
from contextlib import suppress
from subprocess import Popen
from typing import NoReturn

from cuelight.errors import NoSuchProgram

INTERRUPTIONS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_FROM_THE_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
_PASSED_ON = (*_FROM_THE_KEYBOARD, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


def find(program: str) -> str:
    if path := shutil.which(program):
        return path
    raise NoSuchProgram(f"cannot run {program}: it is not on PATH, or not executable")


def start(
    command: Sequence[str],
    environment: dict[str, str] | None = None,
    stdin: int | None = None,
    stdout: int | None = None,
) -> Popen[bytes]:
    child: Popen[bytes] | None = None
    early: list[int] = []
    # Before the program starts, or a signal in between would end us and leave it running.
    for number in _signals_to_pass_on():
        signal.signal(number, lambda number, _: _pass_on(child, number) if child else early.append(number))
    child = Popen(command, stdin=stdin, stdout=stdout, env=environment, pass_fds=_inherited_descriptors())
    for missed in early:
        child.send_signal(missed)
    return child


async def wait(child: Popen[bytes]) -> int:
    import asyncio

    import anyio.to_thread

    for number in _signals_to_pass_on():  # A signal that reaches another thread must wake the loop.
        asyncio.get_running_loop().add_signal_handler(number, _pass_on, child, number)
    return await anyio.to_thread.run_sync(child.wait, abandon_on_cancel=True)


def exit_like(status: int) -> NoReturn:
    """A shell's loop ends on Ctrl-C only if the program died of that signal."""
    if -status in INTERRUPTIONS:
        signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    sys.exit(status if status >= 0 else 128 - status)


def _pass_on(child: Popen[bytes], number: int) -> None:
    if not (number in _FROM_THE_KEYBOARD and _terminal_signals_us_both()):
        child.send_signal(number)


def _signals_to_pass_on() -> list[signal.Signals]:
    return [number for number in _PASSED_ON if signal.getsignal(number) != signal.SIG_IGN]


def _inherited_descriptors() -> list[int]:
    """A shell passes some for `<(...)`. Those that Python opens are not inheritable."""
    found = []
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):  # The listing's own descriptor has been closed by now.
            if descriptor > 2 and os.get_inheritable(descriptor):
                found.append(descriptor)
    return found


def _terminal_signals_us_both() -> bool:
    with suppress(OSError, termios.error), open("/dev/tty") as terminal:
        in_front = os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
        return in_front and bool(termios.tcgetattr(terminal)[3] & termios.ISIG)
    return False
