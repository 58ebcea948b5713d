"""The board with a clock: applies events, carries out effects, and keeps every surface painted."""

import asyncio
import logging
import os
import time
from collections import deque
from collections.abc import Awaitable, Callable
from math import inf
from typing import TypeVarTuple

import anyio
from anyio.abc import TaskGroup

from scenes.board import Board
from scenes.events import Attached, Detached, Effect, Event, Outcome, Refused, Said, Slept, Tick
from scenes.frame import Frame
from scenes.messages import Receipt
from scenes.rows import Row
from scenes.rules import Rules
from scenes.screens import PastDecision
from scenes.touches import Unsure
from scenes.views import RowView, SurfaceView
from surface.clock import BEAT, LATE, now, time_asleep
from surface.host import History

log = logging.getLogger("cuelight")

_Args = TypeVarTuple("_Args")

STALL = 0.5  # If a beat is this late, queued input is stale.
MOST_RECENT = 50
CLOCK_NOISE = 0.05  # seconds


def call_contained(what: str, job: Callable[[*_Args], object], *arguments: *_Args) -> None:
    """One failing connection, surface or listener must not take the others with it."""
    try:
        job(*arguments)
    except Exception:
        log.exception("%s failed", what)


async def run_contained(job: Callable[[*_Args], Awaitable[None]], *arguments: *_Args) -> None:
    try:
        await job(*arguments)
    except Exception:
        log.exception("%s failed", job.__qualname__)


def start_contained(tasks: TaskGroup, job: Callable[[*_Args], Awaitable[None]], *arguments: *_Args) -> None:
    tasks.start_soon(run_contained, job, *arguments)


class Hub:
    history: History  # Whoever stores the turns fills this in.

    def __init__(self, rules: Rules, wall_time: Callable[[], float] = time.time) -> None:
        self.board, self.wall_time = Board(rules, now()), wall_time
        self.surfaces: dict[str, SurfaceView] = {}
        self.before_beat: list[Callable[[], None]] = []
        self.on_effect: list[Callable[[Effect], None]] = []
        self.on_receipt: list[Callable[[Said], None]] = []
        self.on_row: list[Callable[[Row], None]] = []
        self.recent: deque[PastDecision] = deque(maxlen=MOST_RECENT)
        self.caption = self.screen_caption = ""  # the demo's, for a grid and for a screen
        self.run_id = os.urandom(6).hex()
        self._loop = asyncio.get_running_loop()
        self._shows: dict[str, Callable[[Frame], None]] = {}
        self._events: deque[Event] = deque()
        self._applying = False
        self._unpainted_since: float | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._awake_at, self._slept = now(), time_asleep()
        self._beat, self._change = anyio.Event(), anyio.Event()

    async def run(self) -> None:
        while True:
            await anyio.sleep(BEAT)
            if self._has_stalled():
                self.start_afresh()
            self._awake_at = now()
            for listener in self.before_beat:
                call_contained("A beat", listener)
            beat, self._beat = self._beat, anyio.Event()
            beat.set()

    async def beat(self) -> None:
        await self._beat.wait()

    async def change(self) -> None:
        await self._change.wait()

    def announce_change(self) -> None:
        change, self._change = self._change, anyio.Event()
        change.set()

    def views(self, host: str = "") -> list[RowView]:
        """This machine sees every row, and another only its own."""
        moment, rows = now(), (row for row in self.board.rows if host in ("", row.conversation.host))
        return [self.board.view(row, moment) for row in sorted(rows, key=lambda row: row.index)]

    def attach(
        self, surface: SurfaceView, show: Callable[[Frame], None], messages_per_second: float = inf
    ) -> None:
        log.info("%s (%s) is connected", surface.name, surface.kind)
        self.surfaces[surface.id], self._shows[surface.id] = surface, show
        self.apply(Attached(surface.id, messages_per_second=messages_per_second))

    def attach_screen(self, surface: SurfaceView) -> None:
        log.info("%s (%s) is connected", surface.name, surface.kind)
        self.surfaces[surface.id] = surface
        self.apply(Attached(surface.id, is_screen=True))

    def detach(self, surface_id: str) -> None:
        self._shows.pop(surface_id, None)
        self.apply(Detached(surface_id))
        log.info("%s is gone", self.surfaces.pop(surface_id).name)

    def start_afresh(self) -> None:
        """Whatever was pressed while we were not running was pressed on a picture that may be old."""
        self._awake_at = now()
        if (sleep := time_asleep() - self._slept) > STALL:
            self._slept += sleep
            self.apply(Slept(sleep))
        for surface_id in list(self._shows):
            self.apply(Unsure(surface_id))

    def apply(self, event: Event) -> None:
        if self._has_stalled():
            self.start_afresh()
        if isinstance(event, Said) and isinstance(event.news, Receipt):
            for listener in self.on_receipt:
                listener(event)
            if event.news.delivered:  # That changes nothing on the board.
                return
        self._events.append(event)
        if self._applying:  # An effect has led to this event, and the earlier effects come first.
            return
        self._applying = True
        if self._unpainted_since is None:
            self._unpainted_since = now()
            self._loop.call_soon(self._flush)
        while self._events:
            call_contained("An event", self._apply_next)
        self._applying = False

    def _apply_next(self) -> None:
        # The clock can be set at any time. Until then, a moment always reads as the same time of day.
        if abs((epoch := self.wall_time() - now()) - self.board.reports.epoch) > CLOCK_NOISE:
            self.board.reports.epoch = epoch
        for effect in self.board.apply(self._events.popleft(), now()):
            self._carry_out(effect)

    def _has_stalled(self) -> bool:
        return now() > self._awake_at + BEAT + STALL

    def _carry_out(self, effect: Effect) -> None:
        for listener in self.on_effect:  # They go first, since an order can be confirmed at once.
            call_contained("An effect", listener, effect)
        if isinstance(effect, Refused):
            log.warning("Refused: %s", effect.reason)
        elif isinstance(effect, Outcome) and effect.source:
            call_contained("An order", effect.source, effect.order)

    def _paint(self, surface_id: str, show: Callable[[Frame], None]) -> None:
        show(self.board.frame(surface_id))

    def _flush(self) -> None:
        if self._unpainted_since and now() > self._unpainted_since + LATE:
            self.start_afresh()  # A guard that nobody was shown has protected nobody.
        self._unpainted_since = None
        for surface_id, show in list(self._shows.items()):
            call_contained("Painting", self._paint, surface_id, show)
        for row in self.board.take_changed():
            for listener in self.on_row:
                call_contained("A row update", listener, row)
        if self._timer:
            self._timer.cancel()
        if (deadline := self.board.next_deadline()) is not None:
            self._timer = self._loop.call_later(deadline - now(), self.apply, Tick())
        self.announce_change()
