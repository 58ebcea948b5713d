"""Who could answer a blocking request, and so how long one may go on waiting."""

from math import inf

from scenes.model import Prompt, Request

GRACE = 30.0  # The last surface to go may be on its way back.
GRACE_IF_HIDDEN = 3.0  # The keyboard cannot answer while a prompt is hidden.


class Attendance:
    def __init__(self) -> None:
        self._present: set[str] = set()
        self._phone_on_call = False
        self._last_left_at = self._phone_left_at = -inf
        self._lent_at: float | None = None

    def set_present(self, name: str, present: bool, now: float) -> None:
        if present:
            self._present.add(name)
        elif name in self._present:
            self._present.remove(name)
            self._last_left_at = now

    def set_phone(self, on_call: bool, now: float) -> None:
        if self._phone_on_call and not on_call:
            self._phone_left_at = now
        self._phone_on_call = on_call

    def set_lent(self, is_lent: bool, now: float) -> None:
        """Whatever waits when a device is lent goes on waiting, until its own deadline."""
        if not is_lent and self._lent_at is not None:
            self._last_left_at = now
        self._lent_at = now if is_lent else None

    def postpone(self, seconds: float) -> None:
        self._last_left_at += seconds
        self._phone_left_at += seconds

    def unattended_for(self, now: float) -> float:
        """How long there has been no surface. A phone that is only on call does not count here."""
        return 0.0 if self._present else now - self._last_left_at

    def attends(self, request: Request) -> bool:
        # A push or a reclaim takes too long for us to hide an agent's prompt until then.
        is_on_call = self._phone_on_call or self._lent_at is not None
        return bool(self._present) or (is_on_call and request.prompt is Prompt.NONE)

    def hands_back_at(self, request: Request, since: float) -> float | None:
        """When a request that is already waiting must be let go, unless somebody returns."""
        if not request.blocks or self.attends(request):
            return None
        if self._lent_at is not None and since <= self._lent_at:
            return None
        if request.prompt is Prompt.NONE:
            return max(self._last_left_at, self._phone_left_at) + GRACE
        return self._last_left_at + (GRACE_IF_HIDDEN if request.prompt is Prompt.HIDDEN else GRACE)
