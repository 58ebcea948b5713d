"""The devices of one finder as surfaces of the board. When the finder ends, another is started."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Protocol

import anyio
from msgspec.structs import replace

from scenes.events import Reopening
from scenes.frame import DARK, Frame
from scenes.touches import Down, Quiet, Unsure, Up
from scenes.views import SurfaceView
from scenes.words.text import one_line
from surface.clock import now
from surface.errors import MidiError
from surface.host import Host
from surface.midi.pipe import Downward, Found, Lost, Note, Notes, Problems, Show, Start, Tell, Upward

log = logging.getLogger("cuelight")

STABLE_AFTER = 10.0  # a crash after this many seconds is taken for an accident
QUICK_RESTARTS = 3
MAX_BACKOFF = 60  # beats
REOPENING_BEATS = 12  # A device that has not come back by then is lost.


class RunningFinder(Protocol):
    def send(self, message: Downward) -> None: ...

    async def run(self, beat: Callable[[], Awaitable[None]]) -> None: ...


class Devices:
    def __init__(
        self, host: Host, kind: str, make_finder: Callable[[Start, Tell], RunningFinder], start: Start
    ) -> None:
        self.problems: list[str] = []
        self.notes: list[Note] = []
        self.on_notes: Callable[[], None] = lambda: None
        self.is_released = False  # It is set only once every device has been given back.
        self._is_wanted, self._reclaims = True, False
        self._host, self._kind, self._make_finder, self._start = host, kind, make_finder, start
        self._frames: dict[str, Frame] = {}
        self._scope = anyio.CancelScope()
        self._reopening_beats = 0

    def use(self, start: Start) -> None:
        """Reopens the devices, if anything about them has changed."""
        if start != self._start:
            self._start = start
            self._scope.cancel()

    def want(self, is_wanted: bool) -> None:
        if is_wanted != self._is_wanted:
            self._is_wanted = is_wanted
            self._expect_for(REOPENING_BEATS * is_wanted)
            self._scope.cancel()

    def reclaim(self) -> None:
        """Takes every device that is there afresh, even from another program."""
        self._is_wanted = self._reclaims = True
        self.is_released, self.problems, self.notes = False, [], []
        self._expect_for(REOPENING_BEATS)
        self._scope.cancel()

    async def run(self) -> None:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._limit_reopening)
            while True:
                with anyio.CancelScope() as self._scope:
                    self.is_released = not self._is_wanted
                    if self._is_wanted:
                        await self._replace_finders()
                    self._expect_for(0)
                    self.problems = []
                    await anyio.sleep_forever()

    async def _limit_reopening(self) -> None:
        while True:
            await self._host.beat()
            if self._reopening_beats:
                self._expect_for(self._reopening_beats - 1)

    def _expect_for(self, beats: int) -> None:
        if bool(beats) != bool(self._reopening_beats):
            self._host.apply(Reopening(self._kind, under_way=bool(beats)))
        self._reopening_beats = beats

    async def _replace_finders(self) -> None:
        crashes = 0
        while True:
            began = now()
            try:
                await self._run_finder()
                crashes = 0
            except MidiError as error:
                self._set_problems([f"No MIDI system, so no physical device: {error}"])
                crashes = 1 if now() > began + STABLE_AFTER else crashes + 1
            if crashes > QUICK_RESTARTS:  # a library that aborts as it starts will do so again
                for _ in range(min(2 ** (crashes - QUICK_RESTARTS), MAX_BACKOFF)):
                    await self._host.beat()

    async def _run_finder(self) -> None:
        start = replace(self._start, notes=self.notes, reclaim=self._reclaims)
        self._finder = self._make_finder(start, partial(self._hear, start))
        try:
            await self._finder.run(self._host.beat)
        finally:
            if self._frames:  # nobody has unplugged these, so the next finder should find them
                self._expect_for(REOPENING_BEATS)
            for surface in list(self._frames):
                self._hear(start, Lost(surface))

    def _hear(self, start: Start, message: Upward) -> None:
        match message:
            case Down() | Up() | Quiet() | Unsure():
                self._host.apply(message)
            case Found(surface, profile, port):
                self._frames[surface] = {}
                spec = start.profiles[profile]
                view = SurfaceView(surface, self._kind, spec.name, profile, one_line(str(port), 200))
                self._host.attach(view, partial(self._show, surface), spec.messages_per_second)
                self._expect_for(0)
            case Lost(surface) if surface in self._frames:
                del self._frames[surface]
                self._host.detach(surface)
            case Problems(lines) if not self._scope.cancel_called:
                self._set_problems(lines)
            case Notes(notes) if not self._scope.cancel_called:
                self.notes, self._reclaims = notes, False
                self.on_notes()

    def _show(self, surface: str, frame: Frame) -> None:
        old, self._frames[surface] = self._frames[surface], frame
        if frame != old:
            changed = [at for at in frame.keys() | old.keys() if frame.get(at) != old.get(at)]
            self._finder.send(Show(surface, [(at, frame.get(at, DARK)) for at in changed], now()))

    def _set_problems(self, problems: list[str]) -> None:
        for problem in problems:
            if problem not in self.problems:
                log.warning("%s", problem)
        self.problems = problems
