"""`/events` and `/press`: the grid of a device, as whole pictures. Programs use them."""

import asyncio
from typing import Any

import anyio

from scenes.frame import Control, Target
from scenes.grid.presses import SETTLE
from scenes.model import WAITING
from scenes.touches import Down, Quiet, Up
from surface.clock import now
from surface.web.stream import REDRAW_GAP, Emit, Stream


class GridStream(Stream):
    _stale: anyio.Event
    _clock_offset: float | None = None  # from the page's clock to ours, as of the last contact

    def down(self, control: Control, shown: Target | None, page_time: float | None) -> None:
        at = now()
        self._clock_offset = None if page_time is None else at - page_time / 1000
        self._host.apply(Down(self.surface.id, control, shown, at))
        asyncio.get_running_loop().call_later(SETTLE, self._host.apply, Quiet(self.surface.id, at + SETTLE))

    def up(self, control: Control, page_time: float | None, cancelled: bool) -> None:
        """The page's times say how long the finger was down, however long each request was on its way."""
        at = now()
        if page_time is not None and self._clock_offset is not None:
            at = page_time / 1000 + self._clock_offset
        self._host.apply(Up(self.surface.id, control, at, cancelled))

    def _attach(self) -> None:
        self._stale = anyio.Event()
        self._host.attach(self.surface, lambda frame: self._stale.set())

    async def _draw(self, emit: Emit) -> None:
        drawn = None
        while True:
            await self._streams.take_turn()
            self._stale = anyio.Event()
            if (picture := self._picture()) != drawn:
                drawn = picture
                await emit(picture)
            await self._stale.wait()
            await anyio.sleep(REDRAW_GAP)

    def _picture(self) -> dict[str, Any]:
        """Lights and words from one moment, so that a control never sits beside another request's text."""
        board, moment = self._host.board, now()
        return {
            "type": "picture",
            "page": board.page + 1,
            "agents": sum(1 for _ in board.rows),
            "waiting": sum(row.state in WAITING for row in board.rows),
            "lights": [at._asdict() | light._asdict() for at, light in board.frame(self.surface.id).items()],
            "rows": [
                {"view": board.view(row, moment), "detail": row.front.request.detail if row.front else ""}
                for row in board.rows.on_page(board.page)
            ],
        }
