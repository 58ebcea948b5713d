"""What a surface needs from whoever holds the board."""

from collections.abc import Callable
from typing import Protocol

from scenes.board import Board
from scenes.events import Attached, Down, Up
from scenes.frame import Frame
from scenes.legend import RowView, SurfaceView


class Host(Protocol):
    board: Board
    stalls: int  # goes up after a stall or sleep, when a device may have lost its mode

    def attach(self, surface: SurfaceView, show: Callable[[Frame], None]) -> None: ...

    def detach(self, surface_id: str) -> None: ...

    def apply(self, event: Attached | Down | Up) -> None: ...

    def views(self) -> list[RowView]: ...

    async def beat(self) -> None:
        """Waits for the half-second tick that every poller shares, to keep wake-ups few."""

    async def change(self) -> None:
        """Waits until the board may look different."""
