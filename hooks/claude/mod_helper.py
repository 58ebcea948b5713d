"""The mod's one long-lived child: mod_helper.py, with the relay's arguments.

Starting a Python for each hook would cost more than a quick tool call does, and one for each listener would
hold megabytes. So the mod writes each event here as a line: a number, the time in milliseconds, and the
payload. It gets a line back, with that number and the daemon's reply or nothing. Events are passed on in
turn, except for a listener, which has "-" for its time and may wait for hours.

Each event reaches the daemon as a run of the relay would bring it. Only built-in modules are used.
"""

import _thread
import sys
import time

sys.path.insert(0, __file__.rpartition("/hooks/")[0])

from hooks.relaying import Relay, steady_now

FIRST_SIGN, HEARTBEAT = 1.0, 3.0  # The relay waits as many seconds for these.
SHORTEST_TIMEOUT = 0.02  # This is enough to leave an event with a frozen daemon, for when it wakes.

_printing = _thread.allocate_lock()


class Event(Relay):
    def __init__(self, number: bytes, payload: bytes) -> None:
        kind, socket, limit, launched = sys.argv[1:5]
        super().__init__(kind, socket, limit, launched, payload)
        self._number = number

    def pass_on(self, first_sign: float) -> None:
        try:
            self.call(timeout=first_sign)
            is_over = self.hear(max(self.started + first_sign - steady_now(), SHORTEST_TIMEOUT))
            while not is_over:
                is_over = self.hear(HEARTBEAT)
        except OSError:
            pass
        if not self.decided:
            self.print(b"")

    def print(self, output: bytes) -> None:
        with _printing:
            super().print(b"%b %b\n" % (self._number, output))


def main() -> None:
    for line in sys.stdin.buffer:
        number, milliseconds, payload = line.split(b" ", 2)
        if milliseconds == b"-":
            _thread.start_new_thread(Event(number, payload).pass_on, (HEARTBEAT,))
        else:
            # Time in the queue counts, so that parallel calls wait for a frozen daemon once and not in turn.
            queued = max(time.time() - int(milliseconds) / 1000, 0)
            Event(number, payload).pass_on(max(FIRST_SIGN - queued, SHORTEST_TIMEOUT))


if __name__ == "__main__":
    main()
