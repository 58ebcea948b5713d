"""What Claude Code's status file says that it is doing."""

from math import inf
from typing import Annotated, Any

from msgspec import Meta, Struct

from hooks.decoding.json_data import convert_or_none
from hooks.sessions.feed import Observed
from scenes.messages import Report
from scenes.model import Name, State

_AT_REST = ("idle", "shell")  # The second is idle with a command in the background.
# It also waits while its user has a menu open, which is no request.
_WAITS = {
    "permission prompt": State.WAITING_FOR_APPROVAL,
    "sandbox request": State.WAITING_FOR_APPROVAL,
    "worker request": State.WAITING_FOR_APPROVAL,
    "input needed": State.WAITING_FOR_REPLY,
    "goal proposal": State.WAITING_FOR_REPLY,
}
# For a dialog of which we know no more. A wait with no words would keep those of the one before it.
WAIT_IN_WORDS = {
    State.WAITING_FOR_APPROVAL: "Needs your approval",
    State.WAITING_FOR_REPLY: "Needs your answer",
}


class Status(Struct, frozen=True, rename="camel"):
    session_id: str
    status: str
    status_updated_at: int  # a wall time, so it only tells one status from another
    waiting_for: str | None = None
    name: Any = None
    name_source: Any = None  # Claude Code also makes names up.
    prompted_at: int | None = None
    parked_job_id: str | None = None  # These two are as in `Role`.
    unwatched: bool = False
    # These two are ours, on the steady clock: the time of this status, and one at which it still held.
    since: float = -inf
    until: float = -inf

    @property
    def is_at_rest(self) -> bool:
        return self.status in _AT_REST

    @property
    def has_commands(self) -> bool:
        """In the background. It says so only while it is at rest."""
        return self.status == "shell"

    @property
    def is_in_sight(self) -> bool:
        return not (self.parked_job_id or self.unwatched)

    @property
    def is_waiting(self) -> bool:
        return self.status == "waiting"

    @property
    def is_busy(self) -> bool:
        return self.status == "busy" or self.awaited is not None

    @property
    def awaited(self) -> State | None:
        """The state of a row whose agent has this dialog open."""
        return _WAITS.get(self.waiting_for or "") if self.is_waiting else None

    def report(self) -> Report:
        """The row as this alone would light it."""
        if self.awaited:
            return Report(self.awaited, WAIT_IN_WORDS[self.awaited])
        return Report(State.RUNNING if self.is_busy else State.IDLE)


class Role(Struct, frozen=True, rename="camel"):
    """What a process is for, from the same file.

    Moving a conversation to the background makes it a job, which a worker runs under a new session id.
    The terminal's process is then parked: it only displays jobs, and its own status stays as it was.
    """

    pid: Annotated[int, Meta(gt=0, lt=1 << 31)]
    session_id: Name
    parked_job_id: str | None = None  # in a terminal's process
    job_id: str | None = None  # in a worker
    spare: bool = False  # a worker that is kept ready, and has no conversation yet
    unwatched: bool = False  # a worker that no terminal displays


class Location(Struct, frozen=True):
    """The process that a launcher has started, and any worker that has taken over its conversation."""

    terminal: Role
    worker: Role | None = None


class BeforeHooks(Struct, frozen=True):
    """What a launcher makes of its agent, while it knows of no hook that has run."""

    report: Report


def status_in(observed: Observed) -> Status | None:
    status = convert_or_none(observed.status, Status)
    is_known = status and status.since > -inf and status.status in (*_AT_REST, "busy", "waiting")
    return status if is_known else None
