"""What counts as a press on one surface: the guard, one finger, hold, and peek.

There are two kinds of time here. `now` is when the board is running, and it decides what is lit. `at` is
when a finger moved, and it decides what the finger did. Input can arrive late, and a release may never
arrive, so a contact acts only if its control has been armed without a break from `at` until `now`.
"""

from dataclasses import dataclass

from scenes.frame import DARK, NAVIGATION, RAIL, Action, Control, Frame, Target, decides
from scenes.grid.peek import PEEK_AFTER, Peek
from scenes.rows import Row, Rows
from scenes.touches import FORGOTTEN, SETTLE

GUARD = 0.5
HOLD = 0.8
KEPT_DOWN = 0.2  # an ordinary tap is over by then, and should not make other controls blink

_NEED_ONE_FINGER = (Action.APPROVE, Action.HOLD_TO_APPROVE, Action.OPTION, Action.CUE, Action.RETRY)


@dataclass
class _Contact:
    """A lone finger on a control that does not act at once."""

    control: Control
    target: Target
    since: float

    @property
    def is_hold(self) -> bool:
        return self.target.action is Action.HOLD_TO_APPROVE


class Panel:
    """One surface's armed controls and the fingers on them."""

    def __init__(self, now: float, peek_step: float) -> None:
        self.frame: Frame = {}
        self._muted_until = now + GUARD
        self._targets: dict[Control, Target] = {}
        self._dark_until: dict[Control, float] = {}
        self._armed_since: dict[Control, float] = {}
        self._down_since: dict[Control, float] = {}
        self._contact: _Contact | None = None
        self._peek_step, self._guarded_until = peek_step, now
        self._on_scene: _Contact | None = None  # the finger that is peeking, or soon will be
        self._peek: Peek | None = None

    @property
    def peeked(self) -> Row | None:
        return self._peek.row if self._peek else None

    def start_afresh(self, now: float) -> None:
        self._muted_until, self._contact, self._on_scene = now + GUARD, None, None

    def follow_peek(self, rows: Rows, now: float) -> Row | None:
        """Call before `show`. Returns a row whose result has just been read to its end."""
        finger, read = self._on_scene, None
        if self._peek and (finger is None or self._peek.is_over(now)):
            read = self._peek.row if self._peek.was_read(now) else None
            self._peek, self._on_scene, self._guarded_until = None, None, now + GUARD
        elif finger and not self._peek and now >= finger.since + PEEK_AFTER:
            row = next((row for row in rows if row.serial == finger.target.row), None)
            self._peek, self._on_scene = (Peek(row, self._peek_step, now), finger) if row else (None, None)
        return read

    def show(self, lights: Frame, guarded_rows: set[int], now: float, arm_rail: bool = False) -> None:
        lights = self._peek.frame(now) if self._peek else lights
        # Losing a target starts the guard, so a blink of darkness between two targets does not dodge it.
        for control, old in self._targets.items():
            if old.action not in NAVIGATION and lights.get(control, DARK).target != old:
                self._dark_until[control] = now + GUARD
        self._targets = {control: light.target for control, light in lights.items() if light.target}
        self._dark_until = {
            control: until
            for control, until in self._dark_until.items()
            if until > now and not (arm_rail and control in RAIL.values())
        }

        frame = dict(lights)
        muted = now < self._muted_until
        kept_down = {
            control
            for control, since in self._down_since.items()
            if since + KEPT_DOWN <= now < since + FORGOTTEN
        }
        for control, target in self._targets.items():
            guarded = control in self._dark_until or (target.row in guarded_rows and decides(target))
            guarded |= now < self._guarded_until and target.action not in NAVIGATION
            crowded = target.action in _NEED_ONE_FINGER and kept_down - {control}
            if muted and target.action is Action.GO_THERE:
                frame[control] = lights[control]._replace(target=None)  # the state is still true
            elif muted or guarded or crowded:
                del frame[control]
            elif not self._is_armed(control, target):
                self._armed_since[control] = now
        self.frame = frame
        if self._contact and not self._is_armed(self._contact.control, self._contact.target):
            self._contact = None

    def press(self, control: Control, target: Target | None, at: float) -> Target | None:
        """Returns the target if it acts at once. It ends any earlier contact, also on the same control."""
        self._down_since[control] = at
        self._contact = self._on_scene = None
        if target is None or not self._is_armed(control, target):
            return None
        if at < max(self._armed_since[control], self._muted_until):
            return None
        if target.action is Action.SELECT:
            self._on_scene = _Contact(control, target, at)
        if target.action not in _NEED_ONE_FINGER:
            return target
        if [each for each, since in self._down_since.items() if at < since + FORGOTTEN] == [control]:
            self._contact = _Contact(control, target, at)
        return None

    def release(self, control: Control, at: float) -> Target | None:
        """Returns the target of a hold that has lasted. A tap stays, to be settled."""
        self._down_since.pop(control, None)
        if self._on_scene and self._on_scene.control == control:
            self._on_scene = None
        contact = self._contact
        if not contact or contact.control != control or not contact.is_hold:
            return None
        self._contact = None
        return contact.target if contact.since + HOLD <= at < contact.since + FORGOTTEN else None

    def settle(self, at: float) -> Target | None:
        """Returns the target of a tap that has been alone for long enough."""
        contact = self._contact
        if not contact or contact.is_hold or at < contact.since + SETTLE:
            return None
        self._contact = None
        return contact.target

    def deadlines(self, now: float) -> list[float]:
        fingers = [since + wait for since in self._down_since.values() for wait in (KEPT_DOWN, FORGOTTEN)]
        if self._on_scene:
            fingers.append(self._peek.next_step(now) if self._peek else self._on_scene.since + PEEK_AFTER)
        return [self._muted_until, self._guarded_until, *self._dark_until.values(), *fingers]

    def _is_armed(self, control: Control, target: Target) -> bool:
        return self.frame.get(control, DARK).target == target
