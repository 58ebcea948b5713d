"""Says on which beats something is worth a look."""

from collections.abc import Awaitable, Callable

from cuelight.daemon.changes.watches import Watch, Watches
from hooks.signs import Signs
from surface.clock import BEAT

ROUND = round(Signs.FOLLOWED_FOR / BEAT)
SHORT_ROUND = 2  # Some changes count only once they have been seen twice.
LONGEST_REST = 120  # beats; no kernel reports what another machine writes to a shared disk


class Lookout:
    """Looks come in rounds, with one on each beat. After a round in which nothing has changed, they rest.

    `signs` says what would show a change, or gives None if only a look would.
    """

    def __init__(self, watches: Watches, signs: Callable[[], Signs | None]) -> None:
        self._watches, self._signs = watches, signs
        self._watch = Watch(None, has_fired=True)
        self._beats = ROUND  # since this round began

    def is_due(self) -> bool:
        """Call it once on each beat."""
        self._beats += 1
        if self._beats < ROUND:
            return True
        if self._beats == ROUND and self._signs() != self._watch.signs:
            self.stir()
        if self._watch.has_fired:
            self._watch, self._beats = self._watches.watch(self._signs()), 0
            return True
        if self._beats == LONGEST_REST:  # A watch can go deaf, as when a disk is mounted over its path.
            self.stir()
            self._watch, self._beats = self._watches.watch(self._signs()), ROUND - SHORT_ROUND
            return True
        return False

    async def wait(self, beat: Callable[[], Awaitable[None]]) -> None:
        """Returns on the next beat that is worth a look."""
        await beat()
        while not self.is_due():
            await beat()

    def stir(self) -> None:
        """For a change that we have heard of in another way. Until the next round, nothing is watched."""
        self._watches.fire(self._watch)
