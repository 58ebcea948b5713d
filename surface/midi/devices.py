"""The devices of one finder as surfaces of the board. When the finder ends, another is started."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Protocol

from scenes.frame import DARK, Frame
from scenes.legend import SurfaceView
from scenes.touches import Down, Quiet, Unsure, Up
from surface.clock import now
from surface.errors import MidiError
from surface.host import Host
from surface.midi.pipe import Downward, Found, Lost, Problems, Show, Start, Tell, Upward

log = logging.getLogger("cuelight")

SOUND_LIFE = 10.0  # a crash after this many seconds is taken for an accident
QUICK_RESTARTS = 3
LONGEST_REST = 60  # beats


class RunningFinder(Protocol):
    def send(self, message: Downward) -> None: ...

    async def run(self, beat: Callable[[], Awaitable[None]]) -> None: ...


class Devices:
    def __init__(
        self, host: Host, kind: str, make_finder: Callable[[Start, Tell], RunningFinder], start: Start
    ) -> None:
        self.problems: list[str] = []
        self._host, self._kind, self._make_finder, self._start = host, kind, make_finder, start
        self._frames: dict[str, Frame] = {}

    async def run(self) -> None:
        crashes = 0
        while True:
            began = now()
            try:
                await self._one_life()
                crashes = 0
            except (MidiError, OSError) as error:
                self._complain([f"No MIDI system, so no physical device: {error}"])
                crashes = 1 if now() > began + SOUND_LIFE else crashes + 1
            if crashes > QUICK_RESTARTS:  # a library that aborts as it starts will do so again
                for _ in range(min(2 ** (crashes - QUICK_RESTARTS), LONGEST_REST)):
                    await self._host.beat()

    async def _one_life(self) -> None:
        self._finder = self._make_finder(self._start, self._hear)
        try:
            await self._finder.run(self._host.beat)
        finally:
            for surface in list(self._frames):
                self._hear(Lost(surface))

    def _hear(self, message: Upward) -> None:
        match message:
            case Down() | Up() | Quiet() | Unsure():
                self._host.apply(message)
            case Found(surface, profile):
                self._frames[surface] = {}
                view = SurfaceView(surface, self._kind, self._start.profiles[profile].name, profile)
                self._host.attach(view, partial(self._show, surface))
            case Lost(surface) if surface in self._frames:
                del self._frames[surface]
                self._host.detach(surface)
            case Problems(lines):
                self._complain(lines)

    def _show(self, surface: str, frame: Frame) -> None:
        old, self._frames[surface] = self._frames[surface], frame
        if frame != old:
            changed = [at for at in frame.keys() | old.keys() if frame.get(at) != old.get(at)]
            self._finder.send(Show(surface, [(at, frame.get(at, DARK)) for at in changed], now()))

    def _complain(self, problems: list[str]) -> None:
        for problem in problems:
            if problem not in self.problems:
                log.warning("%s", problem)
        self.problems = problems
