"""The files in Claude Code's home, among them the status file that each of its processes keeps.

A status file is the only sign of Esc, of an answer at the keyboard, and of where a conversation has moved.
None of these is a documented interface, so anything unexpected reads as no file at all.
"""

import glob
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
import psutil

from hooks.claude.process.status import Location, Role, Status
from hooks.decoding.json_data import decode_or_none
from hooks.processes import ancestors, is_alive
from hooks.sessions.feed import Observed
from hooks.system import System

Part = TypeVar("Part")

MOST_TASKS = 200
LARGEST_FILE = 1 << 20
STEP, LATEST_HOOK = 0.5, 5.0  # seconds; a hook can start after the prompt that it is for has been refused


class Home(NamedTuple):
    system: System
    folder: Path

    def status_file(self, pid: int) -> str:
        return f"{self.folder}/sessions/{pid}.json"

    def status(self, pid: int) -> Observed | None:
        if not (status := self._read(self.status_file(pid), Status)):
            return None
        since = self.system.steady_time(status.status_updated_at / 1000)
        until = since
        if status.is_at_rest and status.prompted_at:  # It grows in a few steps, since each is sent on.
            until += min(max(self.system.now() - since, 0) // STEP * STEP, LATEST_HOOK)
        return Observed(msgspec.to_builtins(status) | {"since": since, "until": until}, status.session_id)

    def role(self, pid: int | None) -> Role | None:
        return self._read(self.status_file(pid), Role) if pid else None

    def has_begun(self, pid: int) -> bool:
        """A process leaves a first file here well before it has a status. We never read that one."""
        return any(self.folder.glob(f"sessions/{pid}.*"))

    def tasks(self, session_id: str) -> dict[str, dict[str, Any]]:
        """A conversation's plan, which has a file for each task. Their names count upwards."""
        with suppress(OSError, ValueError):
            paths = islice((self.folder / "tasks" / Path(session_id).name).glob("[0-9]*.json"), MOST_TASKS)
            in_order = sorted(paths, key=lambda path: (len(path.stem), path.stem))
            return {path.stem: task for path in in_order if (task := self._read(path, dict[str, Any]))}
        return {}

    def transcripts(self, session_id: str, subagent: str | None = None) -> list[Path]:
        name = Path(session_id).name + (f"/subagents/agent-{Path(subagent).name}" if subagent else "")
        return list(self.folder.glob(f"projects/*/{glob.escape(name)}.jsonl"))

    def locate(self, started_pid: int, before: Location | None) -> Location | None:
        """Finds the processes that run the conversation of a program that we have started."""

        def is_ours(role: Role, process: psutil.Process) -> bool:
            """That program may be a wrapper script, with Claude Code somewhere below it."""
            if role.job_id:
                return False
            return role.pid == started_pid or started_pid in [each.pid for each in ancestors(process)]

        terminal = self._find(before.terminal.pid if before else started_pid, is_ours)
        if terminal is None:
            return None
        if not (job := terminal.parked_job_id):
            return Location(terminal)
        likely = before.worker.pid if before and before.worker else None
        return Location(terminal, self._find(likely, lambda role, _: role.job_id == job))

    def _find(self, likely: int | None, fits: Callable[[Role, psutil.Process], bool]) -> Role | None:
        """The other files are read only if the likely one will not do. Some may be of dead processes."""
        others = (self._read(path, Role) for path in self.folder.glob("sessions/*.json"))
        for role in filter(None, chain([self.role(likely)], others)):
            if (process := self.system.process(role.pid)) and fits(role, process) and is_alive(process):
                return role
        return None

    def _read(self, path: Path | str, part: type[Part]) -> Part | None:
        return decode_or_none(self.system.read_tail(str(path), LARGEST_FILE), part)
