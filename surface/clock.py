"""The clock. The daemon's is the board's clock, and the MIDI process may have another."""

import sys
import time
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import NamedTuple

BEAT = 0.5  # Everything that must poll does so together, to keep wake-ups few.

# A picture or a touch that is held up for longer than this no longer says what the person saw or did.
LATE = 0.25


class Clocks(NamedTuple):
    with_sleep: Callable[[], float]
    without_sleep: Callable[[], float] = time.monotonic


if sys.platform == "win32":
    _REAL = Clocks(time.perf_counter)  # The monotonic clock ticks every 16 ms there, too coarse for fingers.
else:
    # Both go on counting while the machine sleeps: the first on Linux, the second on macOS.
    _REAL = Clocks(partial(time.clock_gettime, getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)))

clocks = ContextVar("clocks", default=_REAL)  # A loop with virtual time sets this for its jobs.


def now() -> float:
    return clocks.get().with_sleep()


def time_asleep() -> float:
    return now() - clocks.get().without_sleep()
