"""The agent's process behind a hook, as far as this machine can see it.

Sessions and `identity.py` are pure, and ask this for every fact about the outside world.
"""

import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from hooks.feed import Observed
from hooks.origin import Origin, Role
from hooks.payload import Payload
from hooks.processes import ancestors, is_alive, is_named
from hooks.relay_context import RelayContext
from scenes.model import MAX_AGENTS


class RunningCommand(NamedTuple):
    """One that the agent runs in a shell."""

    text: str
    since: float | None  # seconds since the epoch, if we know


class Commands(NamedTuple):
    foreground: list[RunningCommand]  # the turn is waiting for these
    background: list[RunningCommand]
    background_tasks: frozenset[str]  # the agent's ids of others that run on


@dataclass(frozen=True)
class AgentProcess:
    origin: Origin
    process: psutil.Process | None = None  # None if we cannot watch it
    folder: Path | None = None  # where it keeps files about itself

    @property
    def is_here(self) -> bool:
        """Whether it is certain to run on this machine. Otherwise its paths mean nothing to us."""
        return self.origin.ancestors is not None

    @property
    def notes(self) -> dict[str, str]:
        """For what one conversation of a process leaves to the next."""
        return _notes_on(self.process) if self.process else {}

    def arguments(self) -> list[str]:
        with suppress(psutil.Error):
            return self.process.cmdline()[1:] if self.process else []
        return []

    def has_died(self) -> bool:
        return self.process is not None and not is_alive(self.process)

    def sees_process(self, pid: int) -> bool:
        return psutil.pid_exists(pid)

    def role_of(self, pid: int | None) -> Role | None:
        """For an agent that can move a conversation to another process."""
        return None

    def look(self) -> Observed | None:
        """For an agent with a file feed."""
        return None

    def end_commands(self, commands: Commands) -> None:
        """Ends those in the foreground, for an agent that cannot be told to. It returns at once."""

    def unfinished_calls(self, session_id: str) -> list[Payload]:
        """For an agent that records them, where a new daemon has missed their hooks."""
        return []

    def saved_tasks(self, session_id: str) -> dict[str, dict[str, Any]]:
        """For an agent that keeps its plan in files: each task by its id, in order."""
        return {}

    def read_tail(self, path: str, size: int) -> bytes:
        """The end of a file that the agent has named, or nothing."""
        if not self.is_here:
            return b""
        with suppress(OSError, ValueError):
            descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # opening a pipe would otherwise wait
            try:
                facts = os.fstat(descriptor)
                if stat.S_ISREG(facts.st_mode):
                    return os.pread(descriptor, size, max(0, facts.st_size - size))
            finally:
                os.close(descriptor)
        return b""


def find_by_name(name: str, context: RelayContext, relay: psutil.Process | None) -> AgentProcess:
    """It is looked for among the relay's ancestors, so a reused pid can never pass for it."""
    if relay is None:
        return AgentProcess(Origin(None, context.lease))
    above = ancestors(relay)
    agent = next((each for each in above if is_named(each, name)), None)
    pids = tuple(each.pid for each in above)
    return AgentProcess(Origin(agent.pid if agent else None, context.lease, ancestors=pids), agent)


@lru_cache(MAX_AGENTS)
def _notes_on(process: psutil.Process) -> dict[str, str]:
    return {}
