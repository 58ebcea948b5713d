"""Agents write wall times, whose order means nothing once the clock has been set.

So each is moved to the relay's steady clock, on the agent's own machine, as soon as it is first seen.
A hook runs this without site-packages.
"""

import time
from functools import lru_cache

from hooks.relay import steady_now


@lru_cache(4096)  # Remembering the first answer is what keeps a later change of the clock out of it.
def steady_time(wall_time: float) -> float:
    return steady_now() - max(0.0, time.time() - wall_time)
