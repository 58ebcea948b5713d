"""Hot-plug: watches the port list, and keeps a driver on each device.

Ports are never closed, because RtMidi can crash or hang doing that. Those of a device that has gone are
abandoned, and the finder says that it is spent as soon as ending its process would disturb nobody.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from surface.clock import now
from surface.errors import MidiError, NoSuchPort
from surface.midi.claim import Claim
from surface.midi.driver import Driver
from surface.midi.match import Listing, Match, Port, pick, ports
from surface.midi.pipe import Alive, Beat, Downward, Overheard, Problems, Start, Tell
from surface.midi.ports import Midi
from surface.midi.profile import assemble

BEATS_PER_ALIVE = 3
RETRY_BEATS = 3
SHORTEST_BEAT = 0.3  # beats that were queued behind a stall count as one, or a probe would get no time
MOST_ABANDONED = 8  # ALSA has room for 32 inputs on the whole machine
LAST_BYTES = 0.1  # the MIDI system sends on a thread of its own, which ends with the process


@dataclass
class _Device:
    found: Match
    driver: Driver | None = None
    claim: Claim | None = None
    plug_stamp: object = None
    opened_at_beat: int = 0
    retry_at_beat: int = 0
    failure: str = ""

    @property
    def problem(self) -> str:
        problem = self.driver.problem if self.driver else self.failure
        return problem and f"{self.found.profile.spec.name}: {problem}"


class Finder:
    def __init__(self, kind: str, midi: Midi, start: Start, tell: Tell, wake: Callable[[], None]) -> None:
        self._midi, self._start, self._tell, self._wake = midi, start, tell, wake
        self._profiles = [assemble(Path(f"{name}.toml"), spec) for name, spec in start.profiles.items()]
        self._surfaces = (f"{kind}-{number}" for number in count(1))
        self._devices: dict[Port, _Device] = {}
        self._listing: Listing | None = None
        self._system_problem = ""
        self._told_problems: list[str] | None = None
        self._beats = self._abandoned = self._look_at_beat = 0
        self._overhearing: set[Port] = set()
        self._beat()

    @property
    def is_spent(self) -> bool:
        if self._abandoned >= MOST_ABANDONED:
            return not any(driver.is_touched for driver in self._drivers())
        resting = any(device.retry_at_beat > self._beats for device in self._devices.values())
        return self._abandoned > 0 and not self._drivers() and not resting

    def hear(self, message: Downward) -> None:
        if not isinstance(message, Beat):
            for driver in self._drivers():
                if driver.surface == message.surface:
                    driver.show(message)
        elif now() >= self._beaten_at + SHORTEST_BEAT:
            self._beat()

    def step(self) -> float | None:
        """Call after `hear`, when woken, and at the time that it returns."""
        due = [moment for driver in self._drivers() for moment in driver.step()]
        problems = [self._system_problem, *(device.problem for device in self._devices.values())]
        problems = list(filter(None, problems))
        if problems != self._told_problems:
            self._told_problems = problems
            self._tell(Problems(problems))
        return min(due, default=None)

    def give_back(self) -> None:
        for driver in self._drivers():
            driver.give_back()
        if self._drivers():
            time.sleep(LAST_BYTES)
        for device in self._devices.values():
            self._abandon(device)

    def _drivers(self) -> list[Driver]:
        return [device.driver for device in self._devices.values() if device.driver]

    def _beat(self) -> None:
        self._beats += 1
        if self._beats >= self._look_at_beat:
            self._look()
        if self._start.overhear and self._listing:
            self._overhear(set(self._start.overhear).intersection(ports(self._listing.inputs)))
        for device in self._devices.values():
            self._check(device)
        for device in self._devices.values():
            if not (device.driver or self.is_spent) and self._beats >= device.retry_at_beat:
                self._open(device)
        if self._beats % BEATS_PER_ALIVE == 1:  # the first says that the slow start is over
            self._tell(Alive())
        self._beaten_at = now()

    def _look(self) -> None:
        found: list[Match] = []
        try:
            listing = self._midi.listing()
            if listing == self._listing:
                return
            self._listing, self._system_problem = listing, ""
            found = pick(listing, self._profiles, self._start.source, self._start.sink)
        except NoSuchPort as error:
            self._system_problem = f"Waiting for the device: {error}"
        except MidiError as error:
            self._listing, self._look_at_beat = None, self._beats + RETRY_BEATS
            self._system_problem = f"No MIDI system, so no physical device: {error}"
        for port, device in list(self._devices.items()):
            if device.found not in found:
                self._abandon(self._devices.pop(port))
        for each in found:
            self._devices.setdefault(each.input, _Device(each))

    def _open(self, device: _Device) -> None:
        try:
            claim = device.claim = Claim(self._midi.identity, device.found.input)
            device.plug_stamp, device.opened_at_beat = self._midi.plug_stamp(), self._beats
            surface = next(self._surfaces)
            device.driver = Driver(surface, self._midi, device.found, self._tell, self._wake, claim.stands)
        except (MidiError, OSError) as error:
            device.failure = str(error)
            if device.claim:  # asking for a claim again costs nothing, but opening a port does
                device.retry_at_beat = self._beats + RETRY_BEATS
            self._abandon(device)

    def _check(self, device: _Device) -> None:
        if not device.driver:
            return
        try:
            device.driver.check()
            if not device.driver.answers and self._midi.plug_stamp() != device.plug_stamp:
                device.failure = ""  # it may have been replugged, and could not tell us
                self._abandon(device)
        except MidiError as error:
            device.failure, device.retry_at_beat = str(error), device.opened_at_beat + RETRY_BEATS
            self._abandon(device)

    def _abandon(self, device: _Device) -> None:
        if device.driver:
            device.driver.give_back()
            self._abandoned += 1
        if device.claim:
            device.claim.release()
        device.driver = device.claim = None

    def _overhear(self, present: set[Port]) -> None:
        for port in present - self._overhearing:
            self._midi.open(port, None, partial(self._overheard, port))
        self._overhearing = present

    def _overheard(self, port: Port, data: bytes) -> None:
        self._tell(Overheard(port, data))
