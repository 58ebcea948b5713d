"""Watching processes, and ending them with everything they started."""

import os
import signal
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

Steps = Sequence[tuple[signal.Signals, float]]  # a signal, and how long to wait after it

POLITE: Steps = ((signal.SIGTERM, 3), (signal.SIGKILL, 1))
# An agent's server can outlive a single SIGTERM while it has an approval pending.
INSISTENT: Steps = ((signal.SIGTERM, 0.5), *POLITE)

TTY_PATHS = ("/dev/pts/", "/dev/tty")  # The path of a terminal starts with one of these.


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def is_stopped(process: psutil.Process) -> bool:
    try:
        return process.status() == psutil.STATUS_STOPPED
    except psutil.Error:
        return False


def is_named(process: psutil.Process, name: str) -> bool:
    try:
        return process.name() == name
    except psutil.Error:
        return False


def shares_terminal(pid: int | None, other: int) -> bool:
    """Agents start their shell commands in sessions of their own, so no agent below one passes for it."""
    try:
        return pid is not None and os.getsid(pid) == os.getsid(other)
    except OSError:
        return False


def tty_of(process: psutil.Process) -> str | None:
    """psutil's `terminal` knows only the terminals that were open when it was first called."""
    with suppress(OSError):
        path = os.readlink(f"/proc/{process.pid}/fd/0")
        return path if path.startswith(TTY_PATHS) else None
    return process.terminal()


def command_line(process: psutil.Process) -> str:
    try:
        return " ".join(process.cmdline())
    except psutil.Error:
        return ""


def ancestors(process: psutil.Process) -> list[psutil.Process]:
    """The nearest comes first. The list ends early if one of them has just gone."""
    found = []
    with suppress(psutil.Error):
        while parent := process.parent():
            found.append(parent)
            process = parent
    return found


def end_trees(roots: Sequence[psutil.Process], steps: Steps) -> None:
    """Blocks until they have gone. psutil refuses to signal a pid that has been reused."""
    doomed = list(roots)
    for signal_number, timeout in steps:
        for process in list(doomed):
            with suppress(psutil.Error):
                doomed += [child for child in process.children(recursive=True) if child not in doomed]
        for process in doomed:
            with suppress(psutil.Error):
                process.send_signal(signal_number)
        deadline = time.monotonic() + timeout
        while (doomed := list(filter(is_alive, doomed))) and time.monotonic() < deadline:
            time.sleep(0.02)
