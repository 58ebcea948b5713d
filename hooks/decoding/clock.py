"""Agents write wall times, whose order means nothing once the clock has been set.

So each is moved to the relay's steady clock, on the agent's own machine, as soon as it is first seen.
A hook runs this without site-packages.
"""

import time

REMEMBERED = 4096


class Clock:
    def __init__(self) -> None:
        self._seen: dict[float, float] = {}

    def now(self) -> float:
        """It is the clock that the relay reads."""
        return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))

    def wall_time(self) -> float:
        return time.time()

    def steady_time(self, wall_time: float) -> float:
        """Remembering the first answer is what keeps a later change of the clock out of it."""
        if (steady := self._seen.pop(wall_time, None)) is None:
            steady = self.now() - max(0.0, self.wall_time() - wall_time)
        self._seen[wall_time] = steady
        if len(self._seen) > REMEMBERED:
            del self._seen[next(iter(self._seen))]
        return steady
