"""The mod's one long-lived child: mod_helper.py, with the relay's arguments.

Starting a Python for each hook would cost more than a quick tool call does. So the mod writes each event here
as a line: the time in milliseconds, and the payload. It gets a line back, with the daemon's reply or nothing.

Each event reaches the daemon as a run of the relay would bring it. Only the standard library is at hand.
"""

import os
import signal
import sys
import time
from contextlib import suppress

sys.path.insert(0, __file__.rpartition("/hooks/")[0])

from hooks.relay import Relay

FIRST_SIGN, HEARTBEAT = 1.0, 3.0  # The relay waits as many seconds for these.
SHORTEST_TIMEOUT = 0.02  # This is enough to leave an event with a frozen daemon, for when it wakes.


def give_up(*_: object) -> None:
    raise TimeoutError


def pass_on(payload: bytes, timeout: float) -> None:
    kind, socket, limit, launched = sys.argv[1:5]
    signal.setitimer(signal.ITIMER_REAL, timeout)
    try:
        relay = Relay(kind, socket, limit, launched, payload)
        relay.call()
        while not relay.hear(HEARTBEAT):
            signal.setitimer(signal.ITIMER_REAL, HEARTBEAT)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def main() -> None:
    signal.signal(signal.SIGALRM, give_up)
    for line in sys.stdin.buffer:
        milliseconds, payload = line.split(b" ", 1)
        # Time in the queue counts, so that parallel calls wait for a frozen daemon once and not in turn.
        queued = max(time.time() - int(milliseconds) / 1000, 0)
        with suppress(OSError):
            pass_on(payload, max(FIRST_SIGN - queued, SHORTEST_TIMEOUT))
        os.write(1, b"\n")


if __name__ == "__main__":
    main()
