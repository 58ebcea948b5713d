"""`cuelight codex-exec`: runs `codex exec`, and prints what a person wants of its events."""

from __future__ import annotations

import os
import select
import stat
from contextlib import suppress
from functools import partial
from subprocess import DEVNULL
from typing import TYPE_CHECKING

from hooks.codex.arguments import read_arguments, tool_flags
from hooks.launch.interface import Launch, RowHolder

if TYPE_CHECKING:
    from asyncio import StreamReader

    from scenes.messages import Report

INPUT_TIMEOUT = 1.0


def run_task(launch: Launch, prompt: str, arguments: list[str]) -> int:
    stdin = None if prompt == "-" or _has_input(launch) else DEVNULL
    words = ["exec", "--json", *tool_flags(launch), *arguments, "--", prompt]
    home = read_arguments(arguments).directory
    return launch.run_task(words, stdin, partial(_read_events, prompt, home), home)


def _has_input(launch: Launch) -> bool:
    """Codex adds piped input to the prompt, and would wait for ever on a pipe that is merely open."""
    if os.isatty(0):
        return False
    if _is_in_a_pipeline() or select.select([0], [], [], INPUT_TIMEOUT)[0]:
        return True
    launch.remark("standard input is silent, so it is ignored; give the prompt as - to wait for it")
    return False


def _is_in_a_pipeline() -> bool:
    """A shell keeps neither end of the pipe between two commands, so another command is writing to it."""
    with suppress(OSError):
        ours, theirs = os.fstat(0), f"/proc/{os.getppid()}/fd"
        held = (os.stat(f"{theirs}/{name}") for name in os.listdir(theirs))
        return stat.S_ISFIFO(ours.st_mode) and not any(os.path.samestat(ours, each) for each in held)
    return False


async def _read_events(prompt: str, home: str, lines: StreamReader, lease: RowHolder) -> Report | None:
    # It is slow to load, so it waits until Codex has started.
    from hooks.codex.exec_stream import read_events

    return await read_events(lines, lease, "" if prompt == "-" else prompt, home)
