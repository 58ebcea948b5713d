"""One connection to one device: take it, keep it true, and give it back or yield it.

Nothing here waits. Whoever owns the driver calls `step` when it is due or has been woken, and `check` on
each beat. `_receive` runs on the MIDI system's thread.

No device says that another program has painted it. So the lights that decide something are sent again and
again, with every question that the device answers, and a press on one counts only while both are fresh.
"""

from collections.abc import Callable, Iterator
from itertools import chain, cycle
from typing import NamedTuple

from scenes.frame import Control, Light, Target, decides
from scenes.touches import Unsure
from surface.clock import LATE, now
from surface.errors import MidiError
from surface.midi.driver.board_clock import BoardClock
from surface.midi.driver.claim import Claim
from surface.midi.driver.codec import Codec, Force, identity_in
from surface.midi.driver.fingers import Fingers
from surface.midi.driver.painter import Painter
from surface.midi.driver.readings import IDENTITY, Readings, Topic
from surface.midi.driver.taking import Taking, Verdict
from surface.midi.match import Match
from surface.midi.pipe import Found, Tell
from surface.midi.ports import Receiver, Sender
from surface.midi.profile import to_bytes

BEATS_PER_PROBE = 2
FRESH = 0.5
RESEND = FRESH - LATE  # This leaves room for a late timer or a slow reply.


class Silence(MidiError):
    pass


class Owner(NamedTuple):
    """What a driver needs from whoever runs it."""

    tell: Tell
    wake: Callable[[], None]
    clock: BoardClock


class Driver:
    def __init__(
        self,
        surface: str,
        found: Match,
        connect: Callable[[Receiver], Sender],
        claim: Claim,
        owner: Owner,
        insist: bool = False,
        has_answered: bool = False,
    ) -> None:
        self.surface = surface
        self.verdict: Verdict | None = None  # It is None while the device is being set up.
        profile = found.profile
        self._found, self._claim, self._tell, self._wake = found, claim, owner.tell, owner.wake
        self._codec = Codec(profile)
        self._painter = Painter(profile, self._send)
        self._fingers = Fingers(surface, owner.tell, owner.clock, self._ask_after_a_touch)
        self._readings = Readings(profile.spec.mode)
        self._taking = Taking(profile.spec, self._readings, self._send, claim)
        self._live = False  # A live device is a surface of the board.
        self._is_giving_back = self.awaits_reply = self._needs_mending = False
        self._beats = self._misses = 0
        self._resend_at: float | None = None
        self._failure: MidiError | None = None
        self._setting_up = self._set_up(insist, has_answered)
        self._port = connect(self._receive)

    @property
    def answers(self) -> bool:
        """Whether silence would tell us that this connection has died."""
        return not self._taking.is_mute

    @property
    def is_touched(self) -> bool:
        return self._fingers.are_busy

    @property
    def was_in_use(self) -> bool:
        return self._taking.was_in_use

    @property
    def problem(self) -> str:
        if self.verdict is Verdict.SILENT:
            return "it does not answer; try another cable or socket"
        if self._live and self._readings.wrong(self._taking.probes):
            return "its lights are asleep or ignore us, so no press counts until they are back"
        return self._taking.wrong_identity()

    def show(self, changes: list[tuple[Control, Light]], is_late: bool) -> None:
        if is_late:  # a contact that is still on its way was made on the old picture
            self._tell(Unsure(self.surface))
        self._painter.change(changes)

    def step(self) -> list[float]:
        """Returns the times at which there is more to do."""
        if self.verdict is None and (due := next(self._setting_up, None)):
            return [due]
        if not self._live:
            return []
        self._mend()
        return list(filter(None, (self._resend(), self._painter.step(), self._fingers.step())))

    def check(self) -> None:
        """Raises MidiError if the ports must be opened again."""
        if self._failure:
            raise self._failure
        if not self._claim.stands():
            raise MidiError("another Cuelight has taken it")
        if self.verdict in (Verdict.TAKEN, Verdict.SILENT) and self._taking.probes:
            self._probe()

    def ask_if_still_ours(self) -> None:
        """Call before `give_back`, which would otherwise undo what a DAW has done since the last probe."""
        self.awaits_reply = self._live and self._readings.askable != []
        if self.awaits_reply:
            self._send(self._taking.probes[0].question)

    def give_back(self) -> None:
        self._live, self._setting_up = False, iter(())
        undo, self._taking.undo = self._taking.undo, None
        if undo is not None and self.verdict is not Verdict.IN_USE and self._claim.stands():
            self._painter.darken()
            for message in undo:
                self._send(message)
            if self._claim.is_owed:  # After a sleep the ports may be dead, so only a reply settles it.
                self._is_giving_back = True
                self._send(self._taking.probes[0].question)

    def _set_up(self, insist: bool, has_answered: bool) -> Iterator[float]:
        verdict = yield from self._taking.run(insist, has_answered)
        # At rest there is one question a second. The first, which is the layout, gets every other turn.
        first, others = self._taking.probes[:1], self._taking.probes[1:]
        self._probes = cycle(chain.from_iterable([*first, other] for other in others) if others else first)
        self.verdict = verdict
        if verdict is Verdict.IN_USE:
            self._claim.is_owed = False
        elif verdict is Verdict.TAKEN:
            self._painter.repaint()
            self._tell(Found(self.surface, self._found.profile.id, self._found.input, self._taking.identity))
            self._live = True

    def _resend(self) -> float | None:
        if not self._painter.deciding:
            self._resend_at = None
        elif self._resend_at is None or now() >= self._resend_at:
            if self._resend_at and now() > self._resend_at + LATE:
                self._tell(Unsure(self.surface))  # A contact may be waiting that was made on another's light.
            self._resend_at = now() + RESEND
            # The questions go first, so that their replies arrive before any press on a new light.
            for topic in self._fresh_topics():
                self._send(topic.question)
            for message in self._found.profile.spec.mode.repeat:
                self._send(to_bytes(message))
            self._painter.resend()
        return self._resend_at

    def _fresh_topics(self) -> list[Topic]:
        return self._taking.probes if self.answers else []

    def _ask_after_a_touch(self) -> None:
        if self.answers:
            self._send(self._taking.probes[0].question)
        else:
            self._fingers.hear_reply()

    def _mend(self) -> None:
        if self._needs_mending:
            self._needs_mending = False
            self._tell(Unsure(self.surface))
            for topic in self._readings.wrong(self._taking.probes):
                if topic.mend:
                    self._send(topic.mend)
            self._painter.repaint()

    def _probe(self) -> None:
        """After a quick replug the old handle is dead, and raises nothing."""
        readings, probes = self._readings, self._taking.probes
        if readings.answered(probes) and (
            not self.answers or identity_in(readings.said[IDENTITY]) != self._taking.identity
        ):
            raise MidiError("it was still starting up, so it is set up again")
        self._misses = self._misses + 1 if self.awaits_reply and self.answers else 0
        if self._misses == 2:
            raise Silence("it stopped answering")
        self._beats += 1
        wrong = readings.wrong(probes)
        if self._misses or wrong or self._beats % BEATS_PER_PROBE == 0:
            self.awaits_reply = True
            for topic in wrong or [probes[0] if self._misses else next(self._probes)]:
                self._send(topic.question)

    def _send(self, message: bytes) -> None:
        try:
            if self.verdict is not Verdict.IN_USE:
                self._port(message)
        except MidiError as error:
            self._failure = error

    def _receive(self, message: bytes) -> None:
        """Floods and routine replies stop here, without waking anyone."""
        touch = self._codec.decode(message)
        if touch is None:
            self._note(message)
        elif self._live:
            if touch.force is Force.RELEASE:
                self._fingers.up(touch.control)
            elif self._claim.stands():
                shown = self._shown_at(touch.control) if touch.force is Force.PRESS else None
                self._fingers.down(touch.control, shown)
                self._wake()

    def _shown_at(self, control: Control) -> Target | None:
        target, since = self._painter.displayed.get(control), now() - FRESH
        if self._readings.wrong(self._readings.said):
            return None
        is_fresh = self._painter.sent_at[control] >= since
        is_fresh &= self._readings.confirmed_since(self._fresh_topics(), since)
        return target if is_fresh or not decides(target) else None

    def _note(self, message: bytes) -> None:
        if not (topics := self._readings.hear(message)):
            return
        had_fallen_silent = self._misses > 0
        if self._is_giving_back:
            self._claim.is_owed = False
        elif self.verdict is None:
            self._wake()
        elif self._live and (wrong := self._readings.wrong(topics)):
            if all(topic.mend for topic in wrong):
                self._needs_mending = True
            elif had_fallen_silent:
                self._live, self._failure = False, MidiError("it was reset, so it is set up again")
                self._tell(Unsure(self.surface))
            else:
                self._live, self._claim.is_owed, self.verdict = False, False, Verdict.IN_USE
            self._wake()
        elif self._live:
            self._fingers.hear_reply()
        self.awaits_reply = False
