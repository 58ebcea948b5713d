"""The clock. The daemon's is the board's clock, and the MIDI process may have another."""

import sys
import time

BEAT = 0.5  # everything that must poll does so together, to keep wake-ups few

# A picture or a touch that is held up for longer than this no longer says what the person saw or did.
LATE = 0.25

if sys.platform == "win32":
    now = time.perf_counter  # The monotonic clock ticks every 16 ms there, which is too coarse for fingers.
else:
    # Both go on counting while the machine sleeps: the first on Linux, the second on macOS.
    _CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)

    def now() -> float:
        return time.clock_gettime(_CLOCK)


def time_asleep() -> float:
    """Grows by the length of each sleep, which Python's own monotonic clock leaves out."""
    return now() - time.monotonic()
