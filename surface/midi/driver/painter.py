"""One device's lights: sends what has changed, no faster than the device can take it."""

import time
from collections.abc import Callable, Iterable
from math import inf

from scenes.frame import DARK, Control, Light, Target, decides
from surface.clock import now
from surface.midi.driver.codec import Codec
from surface.midi.profile import Profile

BURST = 0.02  # a slow device gets this many seconds' worth of messages at once


class Painter:
    def __init__(self, profile: Profile, send: Callable[[bytes], None]) -> None:
        # The MIDI thread reads these two for each contact.
        self.displayed: dict[Control, Target | None] = {}
        self.sent_at = dict.fromkeys(profile.addresses, -inf)
        self.deciding: set[Control] = set()
        self._codec, self._send = Codec(profile), send
        self._rate = profile.spec.messages_per_second
        self._wanted = dict.fromkeys(profile.addresses, DARK)
        self._stale: set[Control] = set()
        self._sent: dict[Control, bytes] = {}
        self._allowance, self._allowance_at = 0.0, -inf

    def change(self, changes: Iterable[tuple[Control, Light]]) -> None:
        for control, light in changes:
            if control in self._wanted:
                self._wanted[control] = light
                self._stale.add(control)
                (self.deciding.add if decides(light.target) else self.deciding.discard)(control)

    def repaint(self) -> None:
        self._sent.clear()
        self._stale.update(self._wanted)

    def resend(self) -> None:
        self._stale |= self.deciding

    def step(self) -> float | None:
        """Sends as much as it may. Returns when to call it again."""
        moment = now()
        earned = (moment - self._allowance_at) * self._rate * 0.9
        self._allowance, self._allowance_at = min(self._rate * BURST, self._allowance + earned), moment
        for control in sorted(self._stale, key=self._urgency):
            light = self._wanted[control]
            message = self._codec.encode(control, light)
            is_news = control in self.deciding or self._sent.get(control) != message
            if is_news and self._allowance < 1:
                return moment + BURST
            if is_news:
                self._allowance -= 1
                self._sent[control], self.sent_at[control] = message, moment
            self.displayed[control] = light.target  # No contact may carry a target that is still queued.
            self._stale.remove(control)
            if is_news:
                self._send(message)
        return None

    def darken(self) -> None:
        """Blocks until every light is out."""
        self.displayed = {}
        for control in self._wanted:
            message = self._codec.encode(control, DARK)
            if self._sent.get(control) != message:
                self._send(message)
                if self._rate < 10_000:
                    time.sleep(1 / self._rate)

    def _urgency(self, control: Control) -> tuple[bool, bool, float, Control]:
        """Controls that have lost their target go first, and then those that have gained one.

        Of those that are only sent again, the oldest goes first, so that a slow device starves none.
        """
        displayed = self.displayed.get(control)
        is_unchanged = displayed == self._wanted[control].target
        resent_at = self.sent_at[control] if control in self.deciding else -inf
        return is_unchanged, displayed is None, resent_at, control
