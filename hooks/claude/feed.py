"""The feed of Claude Code's status files, of which each of its processes keeps one.

They are the only sign of Esc, of an answer at the keyboard, and of where a conversation has moved.
They are no documented interface, so anything unexpected reads as no status at all.

The daemon reads those of the processes that it can see. A launcher reads those of its own agent, because
the daemon may be on another machine, or new since Claude Code's last hook.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import psutil

from hooks.claude.status import Status
from hooks.claude.tasks import MOST_TASKS
from hooks.decoding.valid_text import with_valid_text
from hooks.decoding.wall_times import steady_time
from hooks.processes import ancestors, is_alive
from hooks.routing.origin import Role
from hooks.sessions.feed import Located, Observed

_Part = TypeVar("_Part")


def read_status(folder: Path, pid: int) -> Observed | None:
    status = _read(folder / "sessions" / f"{pid}.json", Status)
    return observed_now(msgspec.to_builtins(status)) if status else None


def observed_now(status: dict[str, Any]) -> Observed:
    return Observed(status | {"since": steady_time(status["statusUpdatedAt"] / 1000)})


def read_role(folder: Path, pid: int) -> Role | None:
    return _read(folder / "sessions" / f"{pid}.json", Role)


def read_tasks(folder: Path, session_id: str) -> dict[str, dict[str, Any]]:
    """A conversation's plan, which has a file for each task. Their names count upwards."""
    with suppress(OSError, ValueError):
        paths = islice((folder / "tasks" / Path(session_id).name).glob("[0-9]*.json"), MOST_TASKS)
        in_order = sorted(paths, key=lambda path: (len(path.stem), path.stem))
        return {path.stem: task for path in in_order if (task := _read(path, dict[str, Any]))}
    return {}


def locate(folder: Path, started_pid: int, before: Located | None) -> Located | None:
    """Finds the processes that run the conversation of a program that we have started."""

    def is_ours(role: Role, process: psutil.Process) -> bool:
        """That program may be a wrapper script, with Claude Code somewhere below it."""
        if role.job_id:
            return False
        return role.pid == started_pid or started_pid in [each.pid for each in ancestors(process)]

    terminal = _find(folder, before.terminal.pid if before else started_pid, is_ours)
    if terminal is None:
        return None
    if not (job := terminal.parked_job_id):
        return Located(terminal)
    likely = before.worker.pid if before and before.worker else None
    return Located(terminal, _find(folder, likely, lambda role, _: role.job_id == job))


def _find(folder: Path, likely: int | None, fits: Callable[[Role, psutil.Process], bool]) -> Role | None:
    """The other files are read only if that of the likely pid will not do."""
    for role in chain([read_role(folder, likely)] if likely else [], _read_roles(folder)):
        with suppress(psutil.Error):
            if role and fits(role, process := psutil.Process(role.pid)) and is_alive(process):
                return role
    return None


def _read_roles(folder: Path) -> Iterator[Role | None]:
    """Some may be of dead processes, since a killed one leaves its file behind."""
    return (_read(path, Role) for path in folder.glob("sessions/*.json"))


def _read(path: Path, part: type[_Part]) -> _Part | None:
    try:
        return msgspec.json.decode(with_valid_text(path.read_bytes()), type=part) if path.is_file() else None
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return None
