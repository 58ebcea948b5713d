"""Hot-plug: watches the port list, and keeps a driver on each device as a surface of the board."""

import logging
from collections.abc import Callable
from itertools import count
from pathlib import Path

import anyio

from scenes.events import Down, Up
from scenes.frame import Control, Target
from scenes.legend import SurfaceView
from surface.claim import claim
from surface.codec import Force
from surface.driver import Driver
from surface.errors import MidiError, NoSuchPort
from surface.host import Host
from surface.match import Listing, Match, Port
from surface.ports import Midi

log = logging.getLogger("cuelight")

RETRY_BEATS = 3
NO_SYSTEM = "MIDI"

_serials = count(1)


class Finder:
    def __init__(
        self,
        host: Host,
        midi: Midi,
        pick: Callable[[Listing], list[Match]],
        kind: str = "midi",
        locks: Path | None = None,
    ) -> None:
        self.problems: dict[str, str] = {}
        self._host, self._midi, self._pick, self._kind, self._locks = host, midi, pick, kind, locks
        self._listing: Listing | None = None
        self._found: list[Match] = []
        self._driven: dict[Port, anyio.CancelScope] = {}

    async def run(self) -> None:
        async with anyio.create_task_group() as drivers:
            while True:
                working = self._look()
                present = {found.input: found for found in self._found}
                for port, scope in self._driven.items():
                    if port not in present:
                        scope.cancel()
                for port, found in present.items():
                    if port not in self._driven:
                        self._driven[port] = anyio.CancelScope()
                        drivers.start_soon(self._keep, found)
                for _ in range(1 if working else RETRY_BEATS):
                    await self._host.beat()

    def _look(self) -> bool:
        try:
            listing = self._midi.listing()
            if listing != self._listing:
                self._listing, self._found = listing, []
                self._found = self._pick(listing)
                self.problems.pop(NO_SYSTEM, None)
        except NoSuchPort as error:
            self._complain(NO_SYSTEM, f"Waiting for the device: {error}")
        except MidiError as error:
            self._listing, self._found = None, []
            self._complain(NO_SYSTEM, f"No MIDI system, so no physical device: {error}")
            return False
        return True

    async def _keep(self, found: Match) -> None:
        try:
            with self._driven[found.input]:
                while True:
                    if not await self._drive(found):
                        for _ in range(RETRY_BEATS):
                            await self._host.beat()
        finally:
            del self._driven[found.input]
            self.problems.pop(found.input.name, None)

    async def _drive(self, found: Match) -> bool:
        """One connection, from first byte to last. Returns whether it is worth reopening at once."""
        host, name = self._host, found.profile.spec.name
        surface = SurfaceView(f"{self._kind}-{next(_serials)}", self._kind, name, found.profile.id)
        stalls, stamp, beats = host.stalls, self._midi.plug_stamp(), 0

        def touched(control: Control, force: Force, shown: Target | None) -> None:
            host.apply(
                Up(surface.id, control) if force is Force.RELEASE else Down(surface.id, control, shown)
            )

        try:
            with claim(self._locks, found.input):
                async with Driver.connect(self._midi, found, touched) as driver:
                    self.problems.pop(found.input.name, None)
                    host.attach(surface, driver.show)
                    try:
                        while host.stalls == stalls and (driver.answers or self._midi.plug_stamp() == stamp):
                            await host.beat()
                            if host.stalls == stalls:  # a reply missed in a stall means nothing
                                driver.check()
                            beats += 1
                    finally:
                        host.detach(surface.id)
        except (MidiError, OSError) as error:
            self._complain(found.input.name, f"{name}: {error}")
            return beats > 0
        return True

    def _complain(self, about: str, problem: str) -> None:
        if self.problems.get(about) != problem:
            self.problems[about] = problem
            log.warning("%s", problem)
