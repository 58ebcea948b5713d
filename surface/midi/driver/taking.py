"""Taking a device: what it is, whether it is free, and how to put it back as it was found.

Nothing here waits. The steps yield the time until which they would wait for a reply.
"""

from collections.abc import Generator, Iterable, Sequence
from enum import Enum, auto

from surface.clock import now
from surface.midi.driver.claim import Claim
from surface.midi.driver.codec import identity_in
from surface.midi.driver.readings import IDENTITY, Readings, Topic
from surface.midi.ports import Sender
from surface.midi.profile import Spec, to_bytes

REPLY_TIMEOUT = 0.2
ATTEMPTS = 3  # a message sent just after a port is opened can be lost


class Verdict(Enum):
    TAKEN = auto()
    IN_USE = auto()
    SILENT = auto()
    WRONG_DEVICE = auto()


class Taking:
    def __init__(self, spec: Spec, readings: Readings, send: Sender, claim: Claim) -> None:
        self.identity: bytes | None = None
        self.probes: list[Topic] = []  # These are the questions to go on asking.
        self.is_mute = self.was_in_use = False
        self.undo: list[bytes] | None = None  # It is None for as long as nothing has been changed.
        self._spec, self._readings, self._send, self._claim = spec, readings, send, claim

    def run(self, insist: bool, has_answered: bool) -> Generator[float, None, Verdict]:
        readings, identifying = self._readings, [IDENTITY] if self._spec.identity.reply else []
        yield from self._ask(identifying)
        self.identity = identity_in(readings.said[IDENTITY])
        if self.wrong_identity():
            return Verdict.WRONG_DEVICE
        yield from self._ask(readings.askable)
        answered = readings.answered(readings.askable)
        self.probes = answered or identifying or readings.askable
        self.is_mute = not readings.answered(self.probes)
        # Some units never answer. One that should may not be hearing us, and its notes could mean anything.
        if self.is_mute and (readings.askable or has_answered):
            return Verdict.SILENT
        self.was_in_use = readings.show_a_daw or self._is_in_our_mode_for_another()
        if (self.was_in_use and not insist) or not (yield from self._take(insist)):
            return Verdict.IN_USE
        if to_mend := readings.wrong(answered):
            yield from self._ask(to_mend, after=[topic.mend for topic in to_mend])
        return Verdict.TAKEN

    def wrong_identity(self) -> str:
        expected, identity = self._spec.identity, self.identity
        if identity is None:
            return ""
        if expected.bootloader and identity.startswith(to_bytes(expected.bootloader)):
            return "it is in bootloader mode; unplug it and plug it in with no button held"
        if not identity.startswith(to_bytes(expected.reply)):
            return f"it says it is another model ({identity[:5].hex(' ')}), so it is left alone"
        return ""

    def _is_in_our_mode_for_another(self) -> bool:
        """Some music software takes a device with the very messages that we use."""
        return self._readings.show_our_mode and not self._claim.is_owed

    def _take(self, insist: bool) -> Generator[float, None, bool]:
        mode, readings = self._spec.mode, self._readings
        leave = [] if self._is_in_our_mode_for_another() else _as_bytes(mode.leave)
        restore = readings.to_restore()
        self.undo, self._claim.is_owed = leave + restore, bool(readings.askable)
        if (yield from self._enter(_as_bytes(mode.enter))):
            return True
        if insist and mode.unlock:
            self.undo, self.was_in_use = leave + _as_bytes(mode.relock) + restore, True
            if (yield from self._enter(_as_bytes(mode.unlock + mode.enter))):
                return True
            for message in _as_bytes(mode.relock):
                self._send(message)
        elif readings.wrong(readings.of_the_mode) != readings.answered(readings.of_the_mode):
            for message in leave:  # It is half in our mode.
                self._send(message)
        return False

    def _enter(self, messages: list[bytes]) -> Generator[float, None, bool]:
        readings = self._readings
        for _ in range(ATTEMPTS):
            readings.forget(readings.of_the_mode)
            # A device answers in order, so its announcements have all arrived when these replies have.
            yield from self._ask([] if self.is_mute else self.probes, after=messages)
            if not readings.wrong(readings.of_the_mode):
                return True
            deadline = now() + REPLY_TIMEOUT
            while now() < deadline:
                yield deadline
        return False

    def _ask(self, topics: list[Topic], after: Sequence[bytes] = ()) -> Generator[float, None, None]:
        self._readings.forget(topics)
        for message in after:
            self._send(message)
        for _ in range(ATTEMPTS):
            for topic in topics:
                self._send(topic.question)
            deadline = now() + REPLY_TIMEOUT
            while topics := [topic for topic in topics if not self._readings.said[topic]]:
                if now() >= deadline:
                    break
                yield deadline


def _as_bytes(messages: Iterable[str]) -> list[bytes]:
    return [to_bytes(message) for message in messages]
