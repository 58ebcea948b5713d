"""Where a process runs: its directory, for its row's name, and its terminal, for go there."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from cuelight.settings import PLACEHOLDER
from scenes.messages import Describe
from scenes.model import Terminal


def own_description(label: str | None, command: str, home: str = "") -> Describe:
    here = Path.cwd()
    return Describe(label or here.name, str(here), not label, command, os.path.abspath(home))


def own_terminal(go_there: Sequence[str]) -> Terminal:
    tty = next((os.ttyname(descriptor) for descriptor in range(3) if os.isatty(descriptor)), "")
    return _described(os.environ, tty, go_there)


def terminal_of(process: psutil.Process, go_there: Sequence[str]) -> Terminal | None:
    with suppress(psutil.Error):
        if tty := _tty_of(process):
            return _described(process.environ(), tty, go_there)
    return None


def _tty_of(process: psutil.Process) -> str | None:
    """psutil's `terminal` knows only the terminals that were open when it was first called."""
    with suppress(OSError):
        path = os.readlink(f"/proc/{process.pid}/fd/0")
        return path if path.startswith(("/dev/pts/", "/dev/tty")) else None
    return process.terminal()


def _described(environment: Mapping[str, str], tty: str, go_there: Sequence[str]) -> Terminal:
    names = {name for argument in go_there for name in PLACEHOLDER.findall(argument)}
    return Terminal(
        tmux_socket=environment.get("TMUX", "").rsplit(",", 2)[0],
        tmux_pane=environment.get("TMUX_PANE", ""),
        tty=tty,
        variables={name: environment[name] for name in names if name in environment},
    )
