"""Hot-plug: watches the port list, and keeps a driver on each device that is free.

Ports are never closed, because RtMidi can crash or hang doing that. They are abandoned, and the finder asks
for a restart: at once if another program may need them, and otherwise when that would disturb nobody.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from surface.clock import LATE, now
from surface.errors import MidiError, NoSuchPort
from surface.midi.driver.board_clock import BoardClock
from surface.midi.driver.claim import Claim
from surface.midi.driver.driver import Driver, Owner, Silence
from surface.midi.driver.taking import Verdict
from surface.midi.match import Listing, Match, Port, pick, ports
from surface.midi.pipe import Alive, Beat, Downward, Lost, Note, Notes, Problems, RawMessage, Start, Tell
from surface.midi.ports import Midi, Receiver, Sender
from surface.midi.profile import assemble

BEATS_PER_ALIVE = 3
RETRY_BEATS = 3
SHORTEST_BEAT = 0.3  # beats that were queued behind a stall count as one, or a probe would get no time
# ALSA has room for 32 inputs on the whole machine. On Windows an abandoned port cannot be opened again.
MAX_ABANDONED = 1 if sys.platform == "win32" else 8
DRAIN_TIME = 0.1  # the MIDI system sends on a thread of its own, which ends with the process

CANNOT_LISTEN = "cannot listen to"
YIELDED = "left to another program; `cuelight reclaim` or a replug takes it back"


@dataclass
class _Device:
    found: Match
    driver: Driver | None = None
    claim: Claim | None = None
    plug_stamp: int | None = None
    opened_at_beat: int = 0
    retry_at_beat: int = 0
    failure: str = ""


class Finder:
    def __init__(self, kind: str, midi: Midi, start: Start, tell: Tell, wake: Callable[[], None]) -> None:
        self._midi, self._start, self._tell = midi, start, tell
        self._owner = Owner(tell, wake, BoardClock(start.at))
        self._profiles = [assemble(Path(f"{name}.toml"), spec) for name, spec in start.profiles.items()]
        self._surfaces = (f"{kind}-{number}" for number in count(1))
        self._devices: dict[Port, _Device] = {}
        self._notes = {note.port: note for note in start.notes}
        self._listing: Listing | None = None
        self._system_problem = ""
        self._told_problems: list[str] | None = None
        self._beats = self._abandoned = self._look_at_beat = 0
        self._has_yielded, self._reclaims = False, start.reclaim
        self._monitored: set[Port] = set()
        self._beat()

    @property
    def needs_restart(self) -> bool:
        if self._has_yielded or self._abandoned >= MAX_ABANDONED:
            return not any(driver.is_touched for driver in self._drivers())
        resting = any(device.retry_at_beat > self._beats for device in self._devices.values())
        return self._abandoned > 0 and not self._drivers() and not resting

    def hear(self, message: Downward) -> None:
        delay = self._owner.clock.hear(message.at, isinstance(message, Beat))
        if not isinstance(message, Beat):
            for driver in self._drivers():
                if driver.surface == message.surface:
                    driver.show(message.changes, is_late=delay > LATE)
        elif now() >= self._beaten_at + SHORTEST_BEAT:
            self._beat()

    def step(self) -> float | None:
        """Call after `hear`, when woken, and at the time that it returns."""
        due = [moment for driver in self._drivers() for moment in driver.step()]
        for device in self._devices.values():
            self._apply_verdict(device)
        problems = list(filter(None, [self._system_problem, *map(self._problem, self._devices.values())]))
        if problems != self._told_problems:
            self._told_problems = problems
            self._tell(Problems(problems))
        return min(due, default=None)

    def give_back(self) -> None:
        for driver in self._drivers():
            driver.ask_if_still_ours()
        deadline = now() + DRAIN_TIME
        while any(driver.awaits_reply for driver in self._drivers()) and now() < deadline:
            time.sleep(0.002)
        for driver in self._drivers():
            driver.give_back()
        if self._drivers() or self._has_yielded:
            time.sleep(DRAIN_TIME)
        for device in self._devices.values():
            if device.claim:
                device.claim.release()
        self._devices.clear()

    def _drivers(self) -> list[Driver]:
        return [device.driver for device in self._devices.values() if device.driver]

    def _problem(self, device: _Device) -> str:
        problem = device.driver.problem if device.driver else device.failure
        problem = YIELDED if self._state_of(device) == "yielded" else problem
        return problem and f"{device.found.name}: {problem}"

    def _beat(self) -> None:
        self._beats += 1
        if self._beats >= self._look_at_beat:
            self._look()
        for note in list(self._notes.values()) if self._listing else ():
            if note.port not in self._inputs() or note.plug_stamp != self._midi.plug_stamp(note.port):
                self._note(note.port, None)
        for device in self._devices.values():
            self._check(device)
        for device in self._devices.values():
            is_due = self._beats >= device.retry_at_beat
            if is_due and not (device.driver or self.needs_restart or self._state_of(device) == "yielded"):
                self._open(device)
        if self._start.monitor:
            self._open_monitored()
        if self._beats % BEATS_PER_ALIVE == 1:  # The first Alive says that the slow start is over
            self._tell(Alive())
        self._beaten_at = now()

    def _inputs(self) -> list[Port]:
        return ports(self._listing.inputs) if self._listing else []

    def _look(self) -> None:
        found: list[Match] = []
        try:
            listing = self._midi.listing()
            if listing == self._listing:
                return
            self._listing, self._system_problem = listing, ""
            found = pick(listing, self._profiles, self._start.source, self._start.sink, self._start.unit)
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
        if self._reclaims and self._listing:
            self._reclaims = False
            self._notes = {
                port: Note(port, self._midi.plug_stamp(port), "reclaimed") for port in self._devices
            }
            self._tell(Notes(list(self._notes.values())))

    def _open(self, device: _Device) -> None:
        port = device.found.input
        try:
            claim = device.claim = Claim(self._midi.identity, port)
            device.plug_stamp, device.opened_at_beat = self._midi.plug_stamp(port), self._beats
            device.driver = Driver(
                next(self._surfaces),
                device.found,
                partial(self._connect, device.found),
                claim,
                self._owner,
                insist=self._state_of(device) == "reclaimed",
                has_answered=self._state_of(device) == "silent",
            )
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
            if not device.driver.answers and self._is_replugged(device):
                device.failure = ""  # A mute device cannot report a replug.
                self._abandon(device)
        except MidiError as error:
            if isinstance(error, Silence):
                self._note(device.found.input, Note(device.found.input, device.plug_stamp, "silent"))
            device.failure, device.retry_at_beat = str(error), device.opened_at_beat + RETRY_BEATS
            self._abandon(device)

    def _apply_verdict(self, device: _Device) -> None:
        port, verdict = device.found.input, device.driver.verdict if device.driver else None
        if verdict is Verdict.TAKEN and device.driver and not device.driver.was_in_use:
            self._note(port, None)
        elif verdict is Verdict.IN_USE:
            if not self._is_replugged(device):
                self._note(port, Note(port, device.plug_stamp, "yielded"))
            self._has_yielded, device.failure = True, ""
            self._abandon(device)

    def _is_replugged(self, device: _Device) -> bool:
        return self._midi.plug_stamp(device.found.input) != device.plug_stamp

    def _state_of(self, device: _Device) -> str:
        note = self._notes.get(device.found.input)
        return note.state if note else ""

    def _note(self, port: Port, note: Note | None) -> None:
        if note != self._notes.get(port):
            self._notes.pop(port, None)
            self._notes |= {port: note} if note else {}
            self._tell(Notes(list(self._notes.values())))

    def _abandon(self, device: _Device) -> None:
        if device.driver:
            device.driver.give_back()
            self._tell(Lost(device.driver.surface))
            self._abandoned += 1
        if device.claim:
            device.claim.release()
        device.driver = device.claim = None

    def _connect(self, found: Match, receive: Receiver) -> Sender:
        """Windows lets a port be opened only once, so a driver's own connection is monitored if it can be."""
        port = found.input
        if port not in self._start.monitor or port in self._monitored:
            return self._midi.open(port, found.output, receive)

        def passed_on(onward: Sender, is_sent: bool, message: bytes) -> None:
            self._tell_raw(port, message, is_sent)
            onward(message)

        send = self._midi.open(port, found.output, partial(passed_on, receive, False))
        self._monitored.add(port)
        return partial(passed_on, send, True)

    def _open_monitored(self) -> None:
        present = set(self._start.monitor).intersection(self._inputs())
        self._monitored &= present
        for port in present - self._monitored:
            try:
                self._midi.open(port, None, partial(self._tell_raw, port))
                self._monitored.add(port)
                self._system_problem = ""
            except MidiError as error:
                self._system_problem = f"{CANNOT_LISTEN} {port}: {error}"

    def _tell_raw(self, port: Port, data: bytes, is_sent: bool = False) -> None:
        self._tell(RawMessage(port, data, is_sent))
