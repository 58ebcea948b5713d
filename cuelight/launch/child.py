"""The launched program: it gets what we were given, and we stop and end as it does."""

import errno
import os
import resource
import shutil
import signal
import sys
import termios
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from subprocess import Popen
from threading import Thread
from typing import NoReturn, TypeVar

from cuelight.errors import NoSuchProgram

Started = TypeVar("Started")

INTERRUPTIONS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_FROM_THE_KEYBOARD = (signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP)
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)
# These cannot be caught, or tell of something that this process itself has done.
_NOT_PASSED_ON = {
    *(signal.SIGKILL, signal.SIGSTOP, signal.SIGCHLD, signal.SIGTTIN, signal.SIGTTOU, *_IGNORED_BY_PYTHON),
    *(signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGTRAP, signal.SIGSYS),
}
# A Mac lacks this before Python 3.13. There we cannot see the program stop, so Ctrl-Z stops us at once.
_waitid = getattr(os, "waitid", None)
_PASSED_ON = signal.valid_signals() - _NOT_PASSED_ON - (set() if _waitid else {signal.SIGTSTP})
_COERCED_LOCALES = ("C.UTF-8", "C.utf8", "UTF-8")
_ENDS_WITHIN = 10.0  # seconds after a signal, if that is the cause

_received: dict[int, float] = {}  # when each signal last came
_terminals = [descriptor for descriptor in range(3) if os.isatty(descriptor)]


def keep_inheritance() -> None:
    """Call this before anything is opened or started."""
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass  # A closed standard stream stays closed for the program, and no socket of ours takes its number.
    os.close(spare)
    if os.environ.get("LC_CTYPE") in _COERCED_LOCALES:  # Python sets this where it finds the C locale.
        with suppress(OSError), open("/proc/self/environ", "rb") as file:
            given = dict(entry.partition(b"=")[::2] for entry in file.read().split(b"\0"))
            del os.environ["LC_CTYPE"]
            os.environb.update({name: given[name] for name in given.keys() & {b"LC_CTYPE"}})


def find(program: str) -> str:
    if path := shutil.which(program):
        return path
    raise NoSuchProgram(f"cannot run {program}: it is not on PATH, or not executable")


def start(
    path: str,
    command: Sequence[str],
    environment: dict[str, str] | None = None,
    stdin: int | None = None,
    stdout: int | None = None,
) -> Popen[bytes]:
    """`command` starts with the name that the program is called by."""
    child: Popen[bytes] | None = None
    early: list[int] = []
    # While SIGCHLD is ignored, exit statuses are thrown away. So only the program may ignore it.
    ignores = signal.signal(signal.SIGCHLD, signal.SIG_DFL) == signal.SIG_IGN
    prepare = partial(signal.signal, signal.SIGCHLD, signal.SIG_IGN) if ignores else None

    def pass_on(number: int, _: object) -> None:
        note_signal(number)
        if not child:
            early.append(number)
        elif not _terminal_signals_us_both(number):
            _send(child, number)

    def popen(program: str, words: Sequence[str]) -> Popen[bytes]:
        kept = _inherited_descriptors()
        return Popen(words, -1, program, stdin, stdout, preexec_fn=prepare, env=environment, pass_fds=kept)

    # Before the program starts, or a signal in between would end us and leave it running.
    heeded = {number for number in _PASSED_ON if signal.getsignal(number) != signal.SIG_IGN}
    before = {number: signal.signal(number, pass_on) for number in heeded}
    try:
        child = _as_a_shell_would(popen, path, command)
    except BaseException:
        for number, handler in before.items():
            signal.signal(number, handler)
        raise
    # The program has inherited which signals are ignored or blocked, and may yet choose to take them.
    for number in _PASSED_ON - heeded:
        signal.signal(number, pass_on)
    signal.signal(signal.SIGCHLD, lambda *_: _stop_with(child))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {*_PASSED_ON, signal.SIGCHLD})
    _pass_on_by_sender(child)
    for missed in early:
        _send(child, missed)
    _stop_with(child)
    return child


def become(path: str, command: Sequence[str]) -> NoReturn:
    """Puts the program in the place of this process."""
    for number in _IGNORED_BY_PYTHON:
        signal.signal(number, signal.SIG_DFL)
    _as_a_shell_would(lambda program, words: os.execv(program, list(words)), path, command)
    raise AssertionError


async def wait(child: Popen[bytes]) -> int:
    import asyncio

    import anyio.to_thread

    # With one handler of its own, the loop is woken by any signal that reaches another thread.
    asyncio.get_running_loop().add_signal_handler(signal.SIGCHLD, _stop_with, child)
    return await anyio.to_thread.run_sync(child.wait, abandon_on_cancel=True)


def note_signal(number: int) -> None:
    """The program has been sent it, through us or not."""
    _received[number] = time.monotonic()


def interruption(status: int) -> signal.Signals | None:
    """What has ended the program, if one of `INTERRUPTIONS` has. Many catch it, and exit as they like."""
    if not all(map(os.isatty, _terminals)):  # It may have noticed before we were told.
        return signal.SIGHUP
    recent = [number for number, at in _received.items() if at > time.monotonic() - _ENDS_WITHIN]
    return next((each for each in INTERRUPTIONS if each in (*recent, -status, status - 128)), None)


def cause_of_end(status: int) -> str:
    if (number := interruption(status) or -status) == signal.SIGHUP:
        return "its terminal was closed"
    with suppress(ValueError):
        return f"killed by {signal.Signals(number).name}"
    return f"exit status {status}"


def exit_like(status: int) -> NoReturn:
    """A shell's loop ends on Ctrl-C only if the program died of that signal, and it reports any other."""
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Our core would take the place of the program's.
        with suppress(OSError):  # SIGKILL has no handler to take away.
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {-status})
        signal.raise_signal(-status)
    sys.exit(status if status >= 0 else 128 - status)


def _as_a_shell_would(
    run: Callable[[str, Sequence[str]], Started], path: str, command: Sequence[str]
) -> Started:
    try:
        return run(path, command)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise NoSuchProgram(f"cannot run {path}: {error.strerror}") from None
    # It is a script with no #! line. Bash runs such a one itself, and other shells give it to sh.
    shell = os.environ["SHELL"] if os.environ.get("SHELL", "").endswith("/bash") else "/bin/sh"
    return run(shell, [shell, path, *command[1:]])


def _send(child: Popen[bytes], number: int) -> None:
    """`send_signal` would collect an exit status, perhaps in the middle of a wait for it."""
    if child.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(child.pid, number)


def _pass_on_by_sender(child: Popen[bytes]) -> None:
    """Linux tells Ctrl-C, which the program has had too, from a `kill -INT` that was only for us."""
    if sys.platform != "linux":
        return
    numbers = {signal.SIGINT, signal.SIGQUIT}

    def listen() -> None:
        while True:
            found = signal.sigwaitinfo(numbers)
            note_signal(found.si_signo)
            if found.si_code <= 0:  # It is not from the kernel.
                _send(child, found.si_signo)

    signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
    Thread(target=listen, daemon=True).start()


def _stop_with(child: Popen[bytes]) -> None:
    """A shell takes its terminal back only once the process that it started has stopped."""
    with suppress(ChildProcessError):
        if not (_waitid and (stopped := _waitid(os.P_PID, child.pid, os.WSTOPPED | os.WNOHANG))):
            return
        # Whoever sends SIGSTOP to the program will continue only that. So a shell must be there for us.
        if stopped.si_status != signal.SIGSTOP or os.getpgrp() == os.getpid():
            handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
            signal.raise_signal(signal.SIGTSTP)  # Unlike SIGSTOP, this does nothing outside a shell's jobs.
            signal.signal(signal.SIGTSTP, handler)


def _inherited_descriptors() -> list[int]:
    """A shell passes some for `<(...)`. Those that Python opens are not inheritable."""
    found = []
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):  # The listing's own descriptor has been closed by now.
            if descriptor > 2 and os.get_inheritable(descriptor):
                found.append(descriptor)
    return found


def _terminal_signals_us_both(number: int) -> bool:
    if number in (*_FROM_THE_KEYBOARD, signal.SIGWINCH):
        with suppress(OSError, termios.error), open("/dev/tty") as terminal:
            in_front = os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
            return in_front and (
                number == signal.SIGWINCH or bool(termios.tcgetattr(terminal)[3] & termios.ISIG)
            )
    return False
