"""Ends the shells in which Claude Code runs given commands, and no other of its children.

Each command has a shell of its own, whose last argument ends with `eval` and the command, quoted afresh.
"""

import re
import time
from contextlib import suppress

import psutil

from hooks.agent_process import RunningCommand
from hooks.processes import POLITE, end_trees

PATIENCE = 3.0  # a shell starts some time after its hook
CLOCK_ERROR = 1.0  # Linux counts a process's start from a time of boot that is in whole seconds


def end_shells(claude: psutil.Process, commands: list[RunningCommand]) -> None:
    """Blocks until they have gone."""
    deadline, wanted = time.monotonic() + PATIENCE, list(commands)
    while wanted and time.monotonic() < deadline:
        found: list[psutil.Process] = []
        for command in list(wanted):
            if shell := _newest_shell(claude, command, found):
                found.append(shell)
                wanted.remove(command)
        end_trees(found, POLITE)
        time.sleep(0.05)


def runs(script: str, command: str) -> bool:
    """Only the words are compared, since the quoting differs."""
    return bool(_words(command)) and f" eval {_words(command)} " in f" {_words(script)} "


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text))


def _newest_shell(
    claude: psutil.Process, command: RunningCommand, taken: list[psutil.Process]
) -> psutil.Process | None:
    shells = []
    with suppress(psutil.Error):
        for child in claude.children():
            with suppress(psutil.Error):
                is_new = child not in taken and child.create_time() > command.since - CLOCK_ERROR
                if is_new and runs(" ".join(child.cmdline()), command.text):
                    shells.append(child)
    return max(shells, key=psutil.Process.create_time, default=None)
