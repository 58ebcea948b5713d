"""The agent's process behind a hook, as far as this machine can see it.

Sessions and `identity.py` are pure, and ask this for every fact about the outside world.
"""

import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import dropwhile
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import psutil

from hooks.decoding.payload import Payload
from hooks.decoding.relay_context import RelayContext
from hooks.install.definitions import RELAY
from hooks.processes import ancestors, command_line, is_alive, is_named, shares_terminal
from hooks.requests.links import real_path
from hooks.routing.origin import Origin, Role
from hooks.sessions.feed import Observed
from scenes.model import MAX_AGENTS


class RunningCommand(NamedTuple):
    """One that the agent runs in a shell."""

    text: str
    since: float | None  # on the steady clock, if we know


class Commands(NamedTuple):
    foreground: list[RunningCommand]  # the turn is waiting for these
    background: list[RunningCommand]
    background_tasks: frozenset[str]  # the agent's ids of others that run on


@dataclass(frozen=True)
class AgentProcess:
    origin: Origin
    process: psutil.Process | None = None  # None if we cannot watch it
    folder: Path | None = None  # where it keeps files about itself
    has_one_conversation: ClassVar[bool] = False  # it runs one after another, and they share a row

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
        return read_tail(path, size) if self.is_here else b""

    def real_path(self, path: str) -> str | None:
        return real_path(path) if self.is_here else None

    def stamp_of(self, path: str) -> tuple[int, int]:
        return stamp_of(path) if self.is_here else (0, 0)

    def variable(self, name: str) -> str:
        with suppress(psutil.Error):
            return self.process.environ().get(name, "") if self.process else ""
        return ""

    def new_commands(self, seen: set[int]) -> list[str]:
        """The command lines of its children that are not in `seen`, which the first call fills.

        Looking only at new processes is what makes this quick enough to do often.
        """
        if self.process is None:
            return []
        new, is_first, commands = set(psutil.pids()) - seen, not seen, []
        seen |= new
        for pid in () if is_first else new:
            with suppress(psutil.Error):
                if (child := psutil.Process(pid)).ppid() == self.process.pid:
                    seen.remove(pid)  # it may not have become its command yet
                    commands.append(command_line(child))
        return commands


def read_tail(path: str, size: int) -> bytes:
    with suppress(OSError, ValueError):
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # opening a pipe would otherwise wait
        try:
            facts = os.fstat(descriptor)
            if stat.S_ISREG(facts.st_mode):
                return os.pread(descriptor, size, max(0, facts.st_size - size))
        finally:
            os.close(descriptor)
    return b""


def stamp_of(path: str) -> tuple[int, int]:
    """It changes when the file does, and is greater for one that was written later."""
    with suppress(OSError, ValueError):
        facts = os.stat(path)
        return facts.st_mtime_ns, facts.st_size
    return 0, 0


def find_runner(
    context: RelayContext, relay: psutil.Process | None, process_class: type[AgentProcess] = AgentProcess
) -> AgentProcess:
    """For an agent whose process has no name of its own. It is whatever ran the hook's shell."""
    if relay is None:
        return process_class(Origin(None, context.lease))
    above = list(dropwhile(lambda each: RELAY.name in command_line(each), ancestors(relay)))
    agent = above[0] if above and above[0].pid != 1 else None
    pids = tuple(each.pid for each in above if agent and shares_terminal(each.pid, agent.pid))
    return process_class(Origin(agent.pid if agent else None, context.lease, ancestors=pids), agent)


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
