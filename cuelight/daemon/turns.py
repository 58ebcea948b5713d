"""Clients' work, done a little in each turn of the loop, so that none starves another or delays a press."""

import asyncio
from collections import deque
from collections.abc import Callable
from time import perf_counter

from cuelight.daemon.hub import contained

SLICE = 0.002


class Turns:
    def __init__(self) -> None:
        self._jobs: deque[Callable[[], None]] = deque()
        self._loop = asyncio.get_running_loop()

    def soon(self, job: Callable[[], None]) -> None:
        """Jobs run in order. One with more to do asks again, and so goes to the back."""
        if not self._jobs:
            self._loop.call_soon(self._work)
        self._jobs.append(job)

    def _work(self) -> None:
        until = perf_counter() + SLICE
        while self._jobs and perf_counter() < until:
            with contained("A client's message"):
                self._jobs[0]()
            self._jobs.popleft()
        if self._jobs:
            self._loop.call_soon(self._work)
