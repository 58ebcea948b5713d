"""What only the mod can tell of Claude Code: its mode at any moment, its quota, and that it is retrying."""

from contextlib import suppress
from datetime import datetime

from msgspec import Struct

from scenes.messages import Quota, Stalled, Window

_WINDOWS = {"five_hour": "5h", "seven_day": "week"}


class Limit(Struct, rename="camel"):
    kind: str
    percent_used: float
    resets_at: str | None = None

    def window(self) -> Window:
        name, used = _WINDOWS.get(self.kind, self.kind.replace("_", " ")), self.percent_used / 100
        resets = None
        with suppress(ValueError):
            resets = datetime.fromisoformat(self.resets_at or "").timestamp()
        return Window(name, round(min(max(used, 0), 1), 3), resets)


class ModState(Struct, rename="camel"):
    mode: str | None = None
    start_mode: str | None = None  # It is left out once there has been a turn in any mode but plan.
    limits: list[Limit] = []
    retries: int = 0  # how often in a row the model has refused
    is_stopped: bool = False  # After Esc, Claude Code drops every cue until its user has entered something.
    shows_subagent: bool = False  # That hides the conversation that a cue would go to.

    def quota(self) -> Quota:
        return Quota(tuple(limit.window() for limit in self.limits))

    def stall(self) -> Stalled:
        """Claude Code tells a mod neither the cause nor the time of the next try."""
        return Stalled(f"API error, retry {self.retries}" if self.retries else "")
