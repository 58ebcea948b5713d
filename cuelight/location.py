"""Where a process runs: its directory, for its row's name, and its terminal, for go there."""

import os
from collections.abc import Sequence
from contextlib import suppress

import psutil

from cuelight.protocol import greeting
from scenes.messages import Describe
from scenes.model import Terminal


def own_description(label: str | None, command: str) -> Describe:
    return Describe(**greeting.own_description(label, command))


def own_terminal(go_there: Sequence[str]) -> Terminal:
    return Terminal(**greeting.own_terminal(go_there))


def terminal_of(process: psutil.Process, go_there: Sequence[str]) -> Terminal | None:
    with suppress(psutil.Error):
        if tty := _tty_of(process):
            return Terminal(**greeting.terminal(process.environ(), tty, go_there))
    return None


def _tty_of(process: psutil.Process) -> str | None:
    """psutil's `terminal` knows only the terminals that were open when it was first called."""
    with suppress(OSError):
        path = os.readlink(f"/proc/{process.pid}/fd/0")
        return path if path.startswith(("/dev/pts/", "/dev/tty")) else None
    return process.terminal()
