"""One connection to one device: identify it, take it, keep it, and give it back.

Nothing here waits. Whoever owns the driver calls `step` when it is due or has been woken, and `check` on
each beat. `_receive` runs on the MIDI system's thread.

A device can leave our mode while its ports stay open, and then its notes mean something else. Some say so
when asked, and some announce it; we ignore their contacts until we have taken them again. A device that
cannot be asked may also have been reset in silence, so it is taken again every two seconds.
"""

from collections.abc import Callable, Iterator

from scenes.touches import Unsure
from surface.clock import LATE, now
from surface.errors import MidiError
from surface.midi.codec import INQUIRY, Codec, Force, identity_in
from surface.midi.fingers import Fingers
from surface.midi.match import Match
from surface.midi.painter import Painter
from surface.midi.pipe import Found, Lost, Show, Tell
from surface.midi.ports import Midi
from surface.midi.profile import to_bytes

REPLY_WAIT = 0.2
ASKINGS = 3  # a message sent just after a port is opened can be lost
BEATS_PER_PROBE = 2
BEATS_PER_RETAKE = 4

_LEFT = "it left programmer mode; is another program using it?"


class Driver:
    def __init__(
        self,
        surface: str,
        midi: Midi,
        found: Match,
        tell: Tell,
        wake: Callable[[], None],
        is_owner: Callable[[], bool],
    ) -> None:
        self.surface = surface
        self.problem = ""
        self._profile, self._mode = found.profile, found.profile.spec.mode
        self._tell, self._wake, self._is_owner = tell, wake, is_owner
        self._codec = Codec(found.profile)
        self._painter = Painter(found.profile, self._send)
        self._fingers = Fingers(surface, tell)
        self._identity: bytes | None = None
        self._taken = False  # we have changed its mode, and must give it back
        self._live = False  # it is a surface of the board
        self._probe = b""
        self._reply: bytes | None = b""  # None while a probe is unanswered
        self._mute = False  # it has answered nothing, though its model can
        self._beats = self._misses = self._taken_at_beat = 0
        self._failure: MidiError | None = None
        # By how each message about the mode starts: how it goes on while the device is ours.
        self._signs = {to_bytes(sign)[:-2]: to_bytes(sign) for sign in self._mode.announces}
        if self._mode.query:
            self._signs[to_bytes(self._mode.query)[:-1]] = to_bytes(self._mode.entered)
        self._bad_signs: set[bytes] = set()
        self._setting_up: Iterator[float] | None = self._set_up()
        self._port = midi.open(found.input, found.output, self._receive)

    @property
    def answers(self) -> bool:
        """Whether silence would tell us that this connection has died."""
        return bool(self._probe) and not self._mute

    @property
    def is_touched(self) -> bool:
        return self._fingers.are_busy

    def show(self, show: Show) -> None:
        if now() > show.at + LATE:  # a contact that is still on its way was made on the old picture
            self._tell(Unsure(self.surface))
        self._painter.change(show.changes)

    def step(self) -> list[float]:
        """Returns the times at which there is more to do."""
        if self._setting_up:
            if due := next(self._setting_up, None):
                return [due]
            self._setting_up = None
        return list(filter(None, (self._painter.step(), self._fingers.step()))) if self._live else []

    def check(self) -> None:
        """Raises MidiError if the ports must be opened again."""
        if self._failure:
            raise self._failure
        if not self._is_owner():
            raise MidiError("another Cuelight has taken it")
        if self._setting_up:
            return
        self._beats += 1
        if self._live and not self.is_touched:  # changing the mode under a finger could lose its release
            self._keep_mode()
        if self._probe:
            self._keep_in_touch()

    def give_back(self) -> None:
        if self._live:
            self._live = False
            self._tell(Lost(self.surface))
        if self._taken and self._is_owner():
            self._painter.darken()
            for message in self._mode.leave:
                self._send(to_bytes(message))
        self._taken, self._setting_up = False, None

    def _set_up(self) -> Iterator[float]:
        """Yields the time until which it would wait for a reply."""
        if self._profile.spec.identity.reply:
            yield from self._ask(INQUIRY)
            self._identity = self._reply and identity_in(self._reply)
            self.problem = self._wrong_identity()
            if self.problem:
                return
        self._take(self._mode.enter)
        if self._mode.query:
            yield from self._ask(to_bytes(self._mode.query))
        if not (self._mode.query and self._reply):
            self._probe, self._reply = INQUIRY if self._profile.spec.identity.reply else b"", b""
            self._mute = self._identity is None
        self._tell(Found(self.surface, self._profile.id, self._identity))
        self._live = True

    def _ask(self, probe: bytes) -> Iterator[float]:
        self._probe, self._reply = probe, None
        for _ in range(ASKINGS):
            self._send(probe)
            deadline = now() + REPLY_WAIT
            while self._reply is None and now() < deadline:
                yield deadline
            if self._reply is not None:
                return

    def _wrong_identity(self) -> str:
        expected, identity = self._profile.spec.identity, self._identity
        if identity is None:  # silence proves nothing: some units never answer
            return ""
        if expected.bootloader and identity.startswith(to_bytes(expected.bootloader)):
            return "it is in bootloader mode; unplug it and plug it in with no button held"
        if not identity.startswith(to_bytes(expected.reply)):
            return f"it says it is another model ({identity[:5].hex(' ')}), so it is left alone"
        return ""

    def _take(self, messages: list[str]) -> None:
        self._taken, self._taken_at_beat = True, self._beats
        self._bad_signs.clear()
        for message in messages:
            self._send(to_bytes(message))
        # A mode keeps old lights. A device that is taken by a reset has no mode, and is dark after any other.
        has_mode = bool(messages) and messages == self._mode.enter
        self._painter.repaint(dark_ones_too=has_mode or not self._live)

    def _keep_mode(self) -> None:
        can_be_asked = self._probe not in (b"", INQUIRY)
        if self._bad_signs:
            self.problem = _LEFT
            self._tell(Unsure(self.surface))
            self._take(self._mode.enter)
        elif self._beats >= self._taken_at_beat + BEATS_PER_RETAKE:
            self.problem = ""
            if not can_be_asked:
                # A message that also gives the device back is a reset, and would make it blink.
                self._take([message for message in self._mode.enter if message not in self._mode.leave])

    def _keep_in_touch(self) -> None:
        """After a quick replug the old handle is dead, and raises nothing."""
        if self._probe == INQUIRY and self._reply and identity_in(self._reply) != self._identity:
            raise MidiError("it was still starting up, so it is set up again")
        self._misses = self._misses + 1 if self._reply is None and not self._mute else 0
        if self._misses == 2:
            raise MidiError("it stopped answering")
        if self._misses or self._beats % BEATS_PER_PROBE == 0:
            self._reply = None
            self._send(self._probe)

    def _send(self, message: bytes) -> None:
        try:
            self._port(message)
        except MidiError as error:
            self._failure = error

    def _receive(self, message: bytes) -> None:
        """Floods and probe replies stop here, without waking anyone."""
        touch = self._codec.decode(message)
        if touch is None:
            self._note(message)
        elif self._live:
            if touch.force is Force.RELEASE:
                self._fingers.up(touch.control)
            elif not self._bad_signs and self._is_owner():
                shown = self._painter.displayed.get(touch.control) if touch.force is Force.PRESS else None
                self._fingers.down(touch.control, shown)
                self._wake()

    def _note(self, message: bytes) -> None:
        if message == self._probe:  # an echo of our own question
            return
        for start, ours in self._signs.items():
            if message.startswith(ours):
                self._bad_signs.discard(start)
            elif message.startswith(start):
                self._bad_signs.add(start)
                if self._live and self.is_touched:
                    self._tell(Unsure(self.surface))
        if self._answers_probe(message):
            self._reply = message
            if self._setting_up:
                self._wake()

    def _answers_probe(self, message: bytes) -> bool:
        if self._probe == INQUIRY:
            return identity_in(message) is not None
        return bool(self._probe) and message.startswith(self._probe[:-1])
