"""What the socket's clients share: descriptors, memory, and the loop's time.

Their work is done a little in each turn of the loop, so that none starves another or delays a press.
"""

import asyncio
import resource
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Generic, TypeVar

from cuelight.daemon.hub import call_contained
from surface.clock import now

MOST_CONNECTIONS = 1536  # every agent and every pending request, with room to spare
SPARE_DESCRIPTORS = 64  # for logs, the MIDI process and the browser pad
MOST_BUFFERED = 64 << 20  # bytes on their way in or out
SLICE = 0.002

Client = TypeVar("Client")


class Clients(Generic[Client]):
    def __init__(self) -> None:
        self.connections: dict[Client, None] = {}  # Unlike a set, this keeps their order.
        self.buffered = 0
        self._queues: defaultdict[object, deque[Callable[[], None]]] = defaultdict(deque)
        self._is_scheduled = False

    def have_room_for(self, descriptor: int) -> bool:
        """A new descriptor is the lowest free one, so its number says how many are in use."""
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        if limit != resource.RLIM_INFINITY and descriptor >= limit - min(SPARE_DESCRIPTORS, limit // 4):
            return False
        return len(self.connections) <= MOST_CONNECTIONS

    def soon(self, client: object, job: Callable[[], None]) -> None:
        """One client's jobs run in order, and clients take it in turns."""
        self._queues[client].append(job)
        self._schedule()

    def _schedule(self) -> None:
        if self._queues and not self._is_scheduled:
            self._is_scheduled = True
            asyncio.get_running_loop().call_soon(self._work)

    def _work(self) -> None:
        until = now() + SLICE
        while self._queues and now() < until:
            client = next(iter(self._queues))
            jobs = self._queues.pop(client)
            job = jobs.popleft()
            if jobs:
                self._queues[client] = jobs
            call_contained("A client's message", job)
        self._is_scheduled = False
        self._schedule()
