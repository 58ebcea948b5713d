"""When a launcher's job is to look at its agent's files again. While nothing changes, it sleeps."""

import anyio

from cuelight.daemon.changes.lookout import LONGEST_REST, Lookout
from cuelight.daemon.changes.watches import Watches
from hooks.signs import Signs
from surface.clock import BEAT

POLL = 0.25


class _AwaitedWatches(Watches):
    async def wait(self) -> None:
        await (anyio.wait_readable(self._kernel) if self._kernel else anyio.sleep_forever())


class Looks:
    """As `hooks.launch.interface.Looks`. It lasts as long as its launcher."""

    def __init__(self) -> None:
        self._signs: Signs | None = None
        self._watches = _AwaitedWatches()
        self._lookout = Lookout(self._watches, lambda: self._signs)
        self._rest = anyio.CancelScope()

    def stir(self) -> None:
        """For a change that is in no file."""
        self._lookout.stir()
        self._rest.cancel()

    async def wait(self, signs: Signs | None) -> None:
        if signs != self._signs:
            self._signs = signs
            self._lookout.stir()
        await anyio.sleep(POLL)
        if not self._is_due():
            with anyio.move_on_after(LONGEST_REST * BEAT) as self._rest:
                await self._watches.wait()
            self._is_due()  # The next change must be watched for before the look.

    def _is_due(self) -> bool:
        self._watches.collect()
        return self._lookout.is_due()
