"""One connection to one device: identify it, take it, paint what changed, and give it back."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import anyio

from scenes.frame import DARK, Control, Frame, Light, Target
from surface.codec import INQUIRY, Codec, Force, identity_in
from surface.errors import MidiError
from surface.match import Match
from surface.ports import Link, Midi
from surface.profile import to_bytes

REPLY_WAIT = 0.2
ASKINGS = 3  # a message sent just after a port is opened can be lost
BURST = 0.02  # a slow device gets this many seconds' worth of messages at once

Toucher = Callable[[Control, Force, Target | None], None]


class Driver:
    def __init__(self, found: Match, touched: Toucher) -> None:
        self.profile = found.profile
        self.identity: bytes | None = None
        self._touched = touched
        self._codec = Codec(found.profile)
        self._loop = asyncio.get_running_loop()
        self._link: Link | None = None
        self._frame: Frame = {}
        self._stale: set[Control] = set()
        self._sent: dict[Control, bytes] = {}
        self._displayed: dict[Control, Target | None] = {}
        self._allowance, self._allowance_at = 0.0, 0.0
        self._flush_timer: asyncio.TimerHandle | None = None
        self._probe = b""
        self._reply: bytes | None = b""  # None while a probe is unanswered
        self._mute = False  # it has answered nothing, though its model can
        self._awaited: anyio.Event | None = None
        self._beats = self._misses = 0
        self._failure: MidiError | None = None

    @classmethod
    @asynccontextmanager
    async def connect(cls, midi: Midi, found: Match, touched: Toucher) -> AsyncIterator["Driver"]:
        driver = cls(found, touched)
        link = driver._link = midi.open(found.input, found.output, driver._receive)
        try:
            await driver._identify()
            try:
                await driver._take()
                yield driver
            finally:
                driver._give_back()
        finally:
            driver._link = None
            link.close()

    @property
    def answers(self) -> bool:
        """Whether silence would tell us that this connection has died."""
        return bool(self._probe) and not self._mute

    def show(self, frame: Frame) -> None:
        old, self._frame = self._frame, frame
        if frame != old:
            self._stale |= {at for at in frame.keys() | old.keys() if frame.get(at) != old.get(at)}
            self._flush()

    def check(self) -> None:
        """Call twice a second. After a quick replug the old handle is dead, and raises nothing."""
        if self._failure:
            raise self._failure
        if not self._probe:
            return
        if self._mute and self._reply:
            raise MidiError("it was still starting up, so it is set up again")
        self._misses = self._misses + 1 if self._reply is None and not self._mute else 0
        if self._misses == 2:
            raise MidiError("it stopped answering")
        if self._probe != INQUIRY and self._reply and not self._is_entered(self._reply):
            raise MidiError("it left programmer mode; is another program using it?")
        self._beats += 1
        if self._misses or self._beats % 2 == 0:
            self._reply = None
            self._send(self._probe)

    async def _identify(self) -> None:
        expected = self.profile.spec.identity
        reply = await self._ask(INQUIRY) if expected.reply else None
        self.identity = reply and identity_in(reply)
        if self.identity is None:  # silence proves nothing: some units never answer
            return
        if expected.bootloader and self.identity.startswith(to_bytes(expected.bootloader)):
            raise MidiError("it is in bootloader mode; unplug it and plug it in with no button held")
        if not self.identity.startswith(to_bytes(expected.reply)):
            raise MidiError(
                f"it says it is another model ({self.identity[:5].hex(' ')}), so it is left alone"
            )

    async def _take(self) -> None:
        mode = self.profile.spec.mode
        for message in mode.enter:
            self._send(to_bytes(message))
        if not (mode.query and await self._ask(to_bytes(mode.query))):
            self._probe, self._reply = INQUIRY if self.profile.spec.identity.reply else b"", b""
            self._mute = self.identity is None
        self._stale = set(self.profile.addresses)  # entering a mode clears nothing
        self._flush()

    def _give_back(self) -> None:
        if self._flush_timer:
            self._flush_timer.cancel()
        darkness = {control: self._codec.encode(control, DARK) for control in self._sent}
        messages = [message for control, message in darkness.items() if message != self._sent[control]]
        rate = self.profile.spec.messages_per_second
        for message in messages + [to_bytes(message) for message in self.profile.spec.mode.leave]:
            if rate < 10_000:
                time.sleep(1 / rate)  # not awaited, since this must also run when cancelled
            self._send(message)

    async def _ask(self, probe: bytes) -> bytes | None:
        self._probe, self._reply, self._awaited = probe, None, anyio.Event()
        for _ in range(ASKINGS):
            self._send(probe)
            with anyio.move_on_after(REPLY_WAIT):
                await self._awaited.wait()
                break
        self._awaited = None
        return self._reply

    def _is_entered(self, reply: bytes) -> bool:
        return reply.startswith(to_bytes(self.profile.spec.mode.entered))

    def _flush(self) -> None:
        rate, now = self.profile.spec.messages_per_second, time.monotonic()
        self._allowance = min(rate * BURST, self._allowance + (now - self._allowance_at) * rate * 0.9)
        self._allowance_at = now
        # Controls that have lost their target go dark first.
        for control in sorted(self._stale, key=lambda at: (self._displayed.get(at) is None, at)):
            if control in self.profile.addresses and not self._paint(control, self._frame.get(control, DARK)):
                if self._flush_timer:
                    self._flush_timer.cancel()
                self._flush_timer = self._loop.call_later(BURST, self._flush)
                return
            self._stale.remove(control)

    def _paint(self, control: Control, light: Light) -> bool:
        message = self._codec.encode(control, light)
        if self._sent.get(control) != message:
            if self._allowance < 1:
                return False
            self._allowance -= 1
            self._send(message)
            self._sent[control] = message
        self._displayed[control] = light.target  # only now, so no press carries a target not yet sent
        return True

    def _send(self, message: bytes) -> None:
        try:
            if self._link:
                self._link.send(message)
        except MidiError as error:
            self._failure = error

    def _receive(self, message: bytes) -> None:
        """On the MIDI thread. Floods and probe replies stop here, without waking the loop."""
        with suppress(RuntimeError):  # the loop has closed
            if touch := self._codec.decode(message):
                shown = self._displayed.get(touch.control) if touch.force is Force.PRESS else None
                self._loop.call_soon_threadsafe(self._deliver, touch.control, touch.force, shown)
            elif self._answers_probe(message):
                self._reply = message
                if awaited := self._awaited:
                    self._loop.call_soon_threadsafe(awaited.set)

    def _answers_probe(self, message: bytes) -> bool:
        if self._probe == INQUIRY:
            return identity_in(message) is not None
        return bool(self._probe) and message.startswith(self._probe[:-1]) and message != self._probe

    def _deliver(self, control: Control, force: Force, shown: Target | None) -> None:
        if self._link:
            self._touched(control, force, shown)
