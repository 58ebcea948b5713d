"""What Claude Code's status file says that it is doing."""

from math import inf
from typing import Any

import msgspec
from msgspec import Struct

from hooks.sessions.feed import Observed
from scenes.model import State

_AT_REST = ("idle", "shell")  # the second is idle with a command in the background
# It also waits while its user has a menu open, which is no request.
_WAITS = {
    "permission prompt": State.WAITING_FOR_APPROVAL,
    "sandbox request": State.WAITING_FOR_APPROVAL,
    "worker request": State.WAITING_FOR_APPROVAL,
    "input needed": State.WAITING_FOR_REPLY,
}


class Status(Struct, frozen=True, rename="camel"):
    session_id: str
    status: str
    status_updated_at: int  # a wall time, so it only tells one status from another
    waiting_for: str | None = None
    name: Any = None
    name_source: Any = None  # it also makes names up
    since: float = -inf  # This one is ours: that time on the steady clock.

    @property
    def is_at_rest(self) -> bool:
        return self.status in _AT_REST

    @property
    def is_waiting(self) -> bool:
        return self.status == "waiting"

    @property
    def awaited(self) -> State | None:
        """The state of a row whose agent has this dialog open."""
        return _WAITS.get(self.waiting_for or "") if self.is_waiting else None


def status_in(observed: Observed) -> Status | None:
    try:
        status = msgspec.convert(observed.status, Status)
    except msgspec.ValidationError:
        return None
    return status if status.since > -inf and status.status in (*_AT_REST, "busy", "waiting") else None
