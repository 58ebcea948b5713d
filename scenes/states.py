"""A row's state and its progress. `cuelight report` checks them before any library has loaded."""

from enum import StrEnum

MAX_STEPS = 1_000_000  # in a plan


class State(StrEnum):
    IDLE = "idle"
    RUNNING = "running"
    WAITING_FOR_APPROVAL = "waiting_for_approval"
    WAITING_FOR_REPLY = "waiting_for_reply"
    SUCCESS = "success"
    ERROR = "error"
    CANCELLED = "cancelled"


WAITING = frozenset({State.WAITING_FOR_APPROVAL, State.WAITING_FOR_REPLY})
BUSY = WAITING | {State.RUNNING}


def check_progress(done: int | None, total: int | None) -> None:
    """Raises ValueError, with the reason."""
    if done is None and total is None:
        return
    if done is None or total is None:
        raise ValueError("give both done and total, or neither")
    if min(done, total) < 0:
        raise ValueError("done and total cannot be negative")
    if max(done, total) > MAX_STEPS:
        raise ValueError(f"done and total can be at most {MAX_STEPS:,}")
    if done > total:
        raise ValueError("done cannot be more than total")
