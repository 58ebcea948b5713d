"""Starting a daemon again that has died. `claim.py` says how we tell that from one that was ended."""

import time
from contextlib import suppress
from math import inf
from pathlib import Path

import anyio.to_thread
from msgspec.structs import replace

from cuelight import paths
from cuelight.errors import UserError
from cuelight.protocol import greeting, starting, transport
from cuelight.protocol.claim import LockFile, Record

SHORTEST_PAUSE, LONGEST_PAUSE = 1.0, 30.0
SETTLED = 10.0  # A daemon that outlives a pause by this much has not failed to start.


class Revival:
    def __init__(self, socket: Path) -> None:
        self._socket = socket
        self._lock: LockFile | None = None
        self._due, self._pause = -inf, 0.0

    def look(self) -> Record | None:
        """Call on connecting too. We keep the file open, in case it is removed as the daemon dies."""
        with suppress(OSError):
            lock = LockFile.of(self._socket, may_create=False)
            self.close()
            self._lock = lock
        record = self._lock.read() if self._lock else None
        is_here = record and record.container == transport.own_container() and not greeting.remote_name()
        return record if is_here else None

    async def attempt(self) -> None:
        """Call while there is no daemon. It does nothing unless one is wanted, and its pause is over."""
        if (began := time.monotonic()) < self._due or not (record := self.look()):
            return
        if await anyio.to_thread.run_sync(self._start, record, abandon_on_cancel=True):
            is_failing = began < self._due + SETTLED
            self._pause = min(2 * self._pause, LONGEST_PAUSE) if is_failing else SHORTEST_PAUSE
            self._due = time.monotonic() + self._pause

    def close(self) -> None:
        if self._lock:
            self._lock.close()

    def _start(self, record: Record) -> bool:
        """Returns whether it was ours to try."""
        # A flag may name a file that has gone, and a daemon without it is better than none.
        for each in [record, replace(record, flags=[])] if record.flags else [record]:
            with suppress(UserError, OSError):
                paths.remake(self._socket.parent)
                return starting.revive_daemon(self._socket, each)
        return True
