"""What counts as a press on one surface: the guard, one finger, and hold."""

from dataclasses import dataclass

from scenes.frame import ANSWERS, DARK, NAVIGATION, RAIL, Action, Control, Frame, Light, Target

GUARD = 0.5
SETTLE = 0.03
HOLD = 0.8


@dataclass
class _Contact:
    """A lone finger on a control that does not act at once."""

    control: Control
    target: Target
    since: float


class Panel:
    """One surface's armed controls and the fingers on them."""

    def __init__(self, now: float) -> None:
        self.frame: Frame = {}
        self._muted_until = now + GUARD
        self._targets: dict[Control, Target] = {}
        self._dark_until: dict[Control, float] = {}
        self._down: set[Control] = set()
        self._contact: _Contact | None = None

    def show(self, lights: Frame, guarded_rows: set[int], now: float, arm_rail: bool = False) -> None:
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
        for control, target in self._targets.items():
            if muted and target.action is Action.GO_THERE:
                frame[control] = Light(*lights[control][:3])  # the state is still true
            elif (
                muted
                or control in self._dark_until
                or (target.row in guarded_rows and target.action in ANSWERS)
            ):
                del frame[control]
        self.frame = frame
        if self._contact and not self._is_armed(self._contact.control, self._contact.target):
            self._contact = None

    def press(self, control: Control, target: Target | None, now: float) -> Target | None:
        """Returns the target if it acts at once."""
        if control in self._down and self._contact:
            return None  # a repeat must not restart or shorten the wait
        alone = not self._down - {control}
        self._down.add(control)
        self._contact = None
        if target is None or not self._is_armed(control, target):
            return None
        if target.action not in (Action.APPROVE, Action.HOLD_TO_APPROVE, Action.OPTION):
            return target
        if alone:
            self._contact = _Contact(control, target, now)
        return None

    def release(self, control: Control, cancelled: bool, now: float) -> Target | None:
        self._down.discard(control)
        contact = self._contact
        if not contact or contact.control != control:
            return None
        holding = contact.target.action is Action.HOLD_TO_APPROVE
        if holding or cancelled:
            self._contact = None
        return contact.target if holding and not cancelled and now >= contact.since + HOLD else None

    def settled(self, now: float) -> Target | None:
        """The target of a finger that has been alone for long enough."""
        due = self._settles_at()
        if not self._contact or due is None or now < due:
            return None
        target, self._contact = self._contact.target, None
        return target

    def deadlines(self) -> list[float]:
        return [self._muted_until, *self._dark_until.values(), self._settles_at() or 0.0]

    def _settles_at(self) -> float | None:
        if self._contact and self._contact.target.action is not Action.HOLD_TO_APPROVE:
            return self._contact.since + SETTLE
        return None

    def _is_armed(self, control: Control, target: Target) -> bool:
        return self.frame.get(control, DARK).target == target
