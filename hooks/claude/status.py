"""Claude Code's status file, the only sign of Esc and of an answer at the keyboard.

It is no documented interface, so anything unexpected reads as no status at all.
"""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct


class Status(Struct, frozen=True, rename="camel"):
    session_id: str
    status: Literal["idle", "busy", "waiting", "shell"]
    status_updated_at: int
    waiting_for: str | None = None

    @property
    def since(self) -> float:
        return self.status_updated_at / 1000


def read_status(config_folder: Path, pid: int) -> Status | None:
    path = config_folder / "sessions" / f"{pid}.json"
    try:
        return msgspec.json.decode(path.read_bytes(), type=Status) if path.is_file() else None
    except (OSError, ValueError, msgspec.DecodeError):
        return None
