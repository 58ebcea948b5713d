"""One device's touches, stamped as they arrive.

A stamp is true only if this process was running when the finger moved. So while a finger is down we wake
often, and a gap between two wakings makes the surface start afresh. Stamps are on the board's clock.

The MIDI thread can also be held up on its own, with a second finger still to report. A device answers in
order, so a finger is known to have been alone only once a question asked afterwards has its reply.
"""

import threading
from collections.abc import Callable

from scenes.frame import Control, Target
from scenes.touches import FORGOTTEN, SETTLE, Down, Quiet, Unsure, Up
from surface.clock import LATE, now
from surface.midi.driver.board_clock import BoardClock
from surface.midi.pipe import Tell

WAKE_EVERY = 0.05
OVERSLEPT = 0.01


class Fingers:
    def __init__(self, surface: str, tell: Tell, clock: BoardClock, ask: Callable[[], None]) -> None:
        """`ask` must lead to a call of `hear_reply`."""
        self._surface, self._tell, self._clock, self._ask = surface, tell, clock, ask
        self._ahead = clock.ahead
        self._in_order = threading.Lock()  # the MIDI thread calls `down`, `up` and `hear_reply`
        self._down_since: dict[Control, float] = {}
        self._quiet_due: float | None = None
        self._asked_at: float | None = None
        self._awake_at = now()

    @property
    def are_busy(self) -> bool:
        return bool(self._down_since or self._quiet_due)

    def down(self, control: Control, shown: Target | None) -> None:
        with self._in_order:
            if not self._down_since:  # A better estimate must not lengthen a press that is under way.
                self._ahead = self._clock.ahead
            at = self._down_since[control] = self._stamp()
            self._quiet_due, self._asked_at = at + SETTLE, None
            self._tell(Down(self._surface, control, shown, at))

    def up(self, control: Control) -> None:
        with self._in_order:
            at = self._stamp()
            self._down_since.pop(control, None)
            self._tell(Up(self._surface, control, at))

    def hear_reply(self) -> None:
        with self._in_order:
            if self._asked_at is not None:
                self._tell(Quiet(self._surface, self._asked_at))
                self._asked_at = None

    def step(self) -> float | None:
        """Returns when to call it again."""
        with self._in_order:
            at = self._stamp()
            self._down_since = {
                control: since for control, since in self._down_since.items() if at < since + FORGOTTEN
            }
            if self._quiet_due and at > self._quiet_due + OVERSLEPT:
                # The MIDI thread may have been held up as we were, and some devices never reply.
                self._quiet_due = at + OVERSLEPT
            if must_ask := self._quiet_due and at >= self._quiet_due:
                self._quiet_due, self._asked_at = None, at
            due = self._quiet_due or (at + WAKE_EVERY if self._down_since else None)
        if must_ask:
            self._ask()
        return due and due - self._ahead

    def _stamp(self) -> float:
        before, self._awake_at = self._awake_at, now() + self._ahead
        if self.are_busy and self._awake_at > before + LATE:
            self._tell(Unsure(self._surface))
        return self._awake_at
