"""`/screen`: one connection of a browser, which is a surface of the board while it answers our pings.

The browser is sent every row once, and from then on only what has changed.
"""

import secrets
import time
from collections.abc import Awaitable, Callable
from itertools import count
from typing import Any

import anyio
import anyio.lowlevel
import msgspec
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from scenes import screens
from scenes.model import LONGEST_TYPED
from scenes.needs import in_order
from scenes.rows import Row
from scenes.screens import Card, PastDecision
from scenes.views import SurfaceView
from scenes.words.text import one_line
from surface.clock import now
from surface.host import Host

BEATS_PER_PING = 3
MISSED_PINGS = 2  # a sleeping phone leaves its connection open
REDRAW_GAP = 0.02
CARDS_PER_BATCH = 32
CHUNK_SIZE = 64 << 10  # bytes; an event can be megabytes, and a press must not wait for it

Emit = Callable[[dict[str, Any]], Awaitable[None]]

_ENCODER = msgspec.json.Encoder()
_serials = count(1)


class Streams(dict[str, "Stream"]):
    """Those that are open, by their keys."""

    def __init__(self) -> None:
        self._one_at_a_time = anyio.Lock()

    async def take_turn(self) -> None:
        """Sixteen streams that all drew in one turn of the loop would delay a press."""
        async with self._one_at_a_time:
            await anyio.lowlevel.checkpoint()


class Stream(Response):
    def __init__(self, host: Host, name: str, is_allowed: Callable[[], bool], streams: Streams) -> None:
        self.surface = SurfaceView(f"web-{next(_serials)}", "web", name)
        self.unanswered = 0
        self._host, self._is_allowed, self._streams = host, is_allowed, streams

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        sending = anyio.Lock(fast_acquire=True)

        async def emit(event: dict[str, Any]) -> None:
            if self._is_allowed():  # A browser that has been revoked is told only that.
                await write(event)

        async def write(event: dict[str, Any]) -> None:
            body = bytearray(b"data: ")
            _ENCODER.encode_into(event, body, -1)
            body += b"\n\n"
            async with sending:
                for start in range(0, len(body), CHUNK_SIZE):
                    piece = bytes(body[start : start + CHUNK_SIZE])
                    await send({"type": "http.response.body", "body": piece, "more_body": True})
                    await anyio.lowlevel.checkpoint()

        async def ping() -> None:
            for beats in count(1):
                await self._host.beat()
                if not self._is_allowed():
                    with anyio.move_on_after(1):
                        await write({"type": "revoked"})
                    break
                if self.unanswered > MISSED_PINGS:
                    break
                if beats % BEATS_PER_PING == 0:
                    self.unanswered += 1
                    tasks.start_soon(emit, {"type": "ping"})
            tasks.cancel_scope.cancel()

        # The key is random, so that a press meant for an earlier daemon's serials finds no stream.
        key = secrets.token_urlsafe(12)
        self._streams[key] = self
        self._host.attach_screen(self.surface)
        try:
            headers = [(b"content-type", b"text/event-stream")]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            await emit({"type": "hello", "stream": key, "run": self._host.run_id})
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._draw, emit)
                tasks.start_soon(ping)
                while (await receive())["type"] != "http.disconnect":
                    pass
                tasks.cancel_scope.cancel()
        finally:
            del self._streams[key]
            self._host.detach(self.surface.id)
        with anyio.move_on_after(1):
            await send({"type": "http.response.body"})

    async def _draw(self, emit: Emit) -> None:
        host, stale, woken = self._host, set(self._host.board.rows), anyio.Event()
        cards: dict[int, Card] = {}
        decisions: set[PastDecision] = set()
        overall: dict[str, Any] = {}

        async def wake_on_change() -> None:
            while True:
                await host.change()
                woken.set()

        host.on_row.append(stale.add)
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(wake_on_change)
                while True:
                    woken = anyio.Event()
                    changed = await self._changed_cards(stale, cards)
                    gone = cards.keys() - {row.serial for row in host.board.rows}
                    for serial in gone:
                        del cards[serial]
                    decided = [each for each in host.recent if each not in decisions]
                    before, overall = overall, self._overall()
                    if changed or gone or decided or overall != before:
                        decisions = set(host.recent)
                        await emit(
                            {"type": "changes", "now": now(), "time": time.time(), **overall}
                            | {"cards": changed, "gone": sorted(gone), "decisions": decided}
                        )
                    await woken.wait()
                    await anyio.sleep(REDRAW_GAP)
        finally:
            host.on_row.remove(stale.add)

    def _overall(self) -> dict[str, Any]:
        """What is about no single row."""
        board = self._host.board
        return {
            "caption": self._host.screen_caption,
            "queue": [row.serial for row in in_order(board.rows)],
            "cues": [one_line(cue, LONGEST_TYPED) for cue in board.rules.cues],
        }

    async def _changed_cards(self, stale: set[Row], cards: dict[int, Card]) -> list[Card]:
        """Brings `cards` up to date for the rows that are stale now. Later ones wait for the next round."""
        rows, changed = list(stale), []
        for position, row in enumerate(rows):
            if position % CARDS_PER_BATCH == 0:
                await self._streams.take_turn()
            stale.discard(row)
            if row.names and (card := screens.card(row, self._host.board.ends_at)) != cards.get(row.serial):
                cards[row.serial] = card
                changed.append(card)
        return changed
