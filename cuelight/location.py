"""Where a process runs: its directory, for its row's name, and its terminal, for go there."""

from collections.abc import Sequence
from contextlib import suppress

import psutil

from cuelight.protocol import greeting
from hooks.processes import tty_of
from scenes.messages import Describe
from scenes.model import Terminal


def own_description(label: str | None, command: str) -> Describe:
    return Describe(**greeting.own_description(label, command))


def own_terminal(go_there: Sequence[str]) -> Terminal:
    return Terminal(**greeting.own_terminal(go_there))


def terminal_of(process: psutil.Process, go_there: Sequence[str]) -> Terminal | None:
    with suppress(psutil.Error):
        if tty := tty_of(process):
            return Terminal(**greeting.terminal(process.environ(), tty, go_there))
    return None
