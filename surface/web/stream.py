"""One open browser pad: a surface of the board for as long as it keeps answering."""

import asyncio
import secrets
from collections.abc import Callable
from itertools import count
from typing import Any

import anyio
import anyio.lowlevel
import msgspec
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from scenes.frame import Control, Target
from scenes.model import WAITING
from scenes.presses import SETTLE
from scenes.touches import Down, Quiet, Up
from scenes.views import SurfaceView
from surface.clock import now
from surface.host import Host

BEATS_PER_PING = 3
MISSED_PINGS = 2  # a sleeping phone leaves its connection open
REDRAW_GAP = 0.02
SENT_AT_ONCE = 64 << 10  # bytes; a picture can be megabytes, and a press must not wait for it

_ENCODER = msgspec.json.Encoder()
_serials = count(1)


class Stream(Response):
    def __init__(
        self,
        host: Host,
        name: str,
        is_allowed: Callable[[], bool],
        streams: dict[str, "Stream"],
        one_at_a_time: anyio.Lock,
    ) -> None:
        self.surface = SurfaceView(f"web-{next(_serials)}", "web", name)
        self.unanswered = 0
        self._host, self._is_allowed, self._streams = host, is_allowed, streams
        self._one_at_a_time = one_at_a_time
        self._stale = anyio.Event()
        self._clock_offset: float | None = None  # from the page's clock to ours, as of the last contact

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

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        sending = anyio.Lock(fast_acquire=True)

        async def emit(event: dict[str, Any]) -> None:
            body = bytearray(b"data: ")
            _ENCODER.encode_into(event, body, -1)
            body += b"\n\n"
            async with sending:
                for start in range(0, len(body), SENT_AT_ONCE):
                    piece = bytes(body[start : start + SENT_AT_ONCE])
                    await send({"type": "http.response.body", "body": piece, "more_body": True})
                    await anyio.lowlevel.checkpoint()

        async def draw() -> None:
            drawn = None
            while True:
                async with self._one_at_a_time:  # sixteen pictures at once would delay a press
                    await anyio.lowlevel.checkpoint()
                self._stale = anyio.Event()
                if (picture := self._picture()) != drawn:
                    drawn = picture
                    await emit(picture)
                await self._stale.wait()
                await anyio.sleep(REDRAW_GAP)

        async def keep_in_touch() -> None:
            for beats in count(1):
                await self._host.beat()
                if not self._is_allowed() or self.unanswered > MISSED_PINGS:
                    break
                if beats % BEATS_PER_PING == 0:
                    self.unanswered += 1
                    tasks.start_soon(emit, {"type": "ping"})
            tasks.cancel_scope.cancel()

        # Random, so that a press meant for an earlier daemon's serials finds no stream.
        key = secrets.token_urlsafe(12)
        self._streams[key] = self
        self._host.attach(self.surface, lambda frame: self._stale.set())
        try:
            headers = [(b"content-type", b"text/event-stream")]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            await emit({"type": "hello", "stream": key})
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(draw)
                tasks.start_soon(keep_in_touch)
                while (await receive())["type"] != "http.disconnect":
                    pass
                tasks.cancel_scope.cancel()
        finally:
            del self._streams[key]
            self._host.detach(self.surface.id)
        with anyio.move_on_after(1):
            await send({"type": "http.response.body"})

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
