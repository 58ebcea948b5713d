"""What Claude Code's status file says that it is doing."""

from typing import Literal

import msgspec
from msgspec import Struct

from hooks.feed import Observed


class Status(Struct, frozen=True, rename="camel"):
    session_id: str
    status: Literal["idle", "busy", "waiting", "shell"]
    status_updated_at: int
    waiting_for: str | None = None

    @property
    def since(self) -> float:
        return self.status_updated_at / 1000


def status_in(observed: Observed) -> Status | None:
    try:
        return msgspec.convert(observed.status, Status)
    except msgspec.ValidationError:
        return None
