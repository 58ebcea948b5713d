"""What a surface needs from whoever holds the board."""

from collections import deque
from collections.abc import Callable
from math import inf
from typing import Protocol

from scenes.board import Board
from scenes.events import Reopening, Said
from scenes.frame import Frame
from scenes.rows import Row
from scenes.screens import PastDecision
from scenes.touches import Touch
from scenes.views import SurfaceView


class Host(Protocol):
    board: Board
    on_row: list[Callable[[Row], None]]  # each is told of every row that may read differently
    recent: deque[PastDecision]  # oldest first
    caption: str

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
