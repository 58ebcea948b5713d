"""What a surface needs from whoever holds the board."""

from collections import deque
from collections.abc import Callable
from math import inf
from typing import Protocol

from scenes.board import Board
from scenes.events import Reopening, Said
from scenes.frame import Frame
from scenes.recap import Entry
from scenes.rows import Row
from scenes.screens import PastDecision
from scenes.touches import Touch
from scenes.views import SurfaceView


class History(Protocol):
    """The turns of the rows, and those that are stored. None of this holds up the loop."""

    async def recap(self, seconds: float, most: int | None = None) -> list[Entry]:
        """What needs the user, and then the turns of the last so many seconds, the newest first."""

    async def result(self, turn_id: str) -> str | None:
        """Whole, and safe to show. None if that turn is not kept."""

    async def mark_seen(self, turn_id: str) -> None:
        """It also works for the turn of a row that has departed."""


class Host(Protocol):
    board: Board
    history: History
    on_row: list[Callable[[Row], None]]  # each is told of every row that may read differently
    recent: deque[PastDecision]  # oldest first
    screen_caption: str
    run_id: str  # This tells one daemon's serials from another's.

    def attach(
        self, surface: SurfaceView, show: Callable[[Frame], None], messages_per_second: float = inf
    ) -> None: ...

    def attach_screen(self, surface: SurfaceView) -> None: ...

    def detach(self, surface_id: str) -> None: ...

    def apply(self, event: Touch | Reopening | Said) -> None: ...

    async def beat(self) -> None:
        """Waits for the half-second tick that every poller shares, to keep wake-ups few."""

    async def change(self) -> None:
        """Waits until the board may look different."""
