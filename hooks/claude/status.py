"""Claude Code's status files, one for each process.

They are the only sign of Esc, of an answer at the keyboard, and of where a conversation has moved.
They are no documented interface, so anything unexpected reads as no status at all.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from scenes.model import Name

_Part = TypeVar("_Part")


class Status(Struct, frozen=True, rename="camel"):
    session_id: str
    status: Literal["idle", "busy", "waiting", "shell"]
    status_updated_at: int
    waiting_for: str | None = None

    @property
    def since(self) -> float:
        return self.status_updated_at / 1000


class Role(Struct, frozen=True, rename="camel"):
    """What a process is for. The file says this before it has a status.

    Moving a conversation to the background makes it a job, which a worker runs under a new session id.
    The terminal's process is then parked: it only displays jobs, and its own status stays as it was.
    """

    pid: Annotated[int, Meta(gt=0, lt=1 << 31)]
    session_id: Name
    parked_job_id: str | None = None  # in a terminal's process
    job_id: str | None = None  # in a worker
    spare: bool = False  # a worker that is kept ready, and has no conversation yet
    unwatched: bool = False  # a worker that no terminal displays


def read_status(config_folder: Path, pid: int) -> Status | None:
    return _read(config_folder / "sessions" / f"{pid}.json", Status)


def read_role(config_folder: Path, pid: int) -> Role | None:
    return _read(config_folder / "sessions" / f"{pid}.json", Role)


def read_roles(config_folder: Path) -> Iterator[Role]:
    """Some may be of dead processes, since a killed one leaves its file behind."""
    for path in config_folder.glob("sessions/*.json"):
        if role := _read(path, Role):
            yield role


def _read(path: Path, part: type[_Part]) -> _Part | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=part) if path.is_file() else None
    except (OSError, ValueError, msgspec.DecodeError):
        return None
