"""Writing without ever waiting, since Ctrl-S stops a terminal, and a pipe can be full."""

import os
import threading
from collections import deque
from contextlib import suppress

MOST_WAITING = 200  # Past so many texts, the oldest are dropped.


class Outlet:
    """A thread does the writing. Making the descriptor non-blocking would change it for all who share it."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._waiting: deque[str] = deque(maxlen=MOST_WAITING)
        self._changed = threading.Condition()
        self._is_closed = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def write(self, text: str) -> None:
        with self._changed:
            self._waiting.append(text)
            self._changed.notify()

    def close(self, timeout: float | None = None) -> None:
        """Waits for what is still to be written."""
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join(timeout)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._is_closed)
                if not self._waiting:
                    return
                data = self._waiting.popleft().encode(errors="replace")
            with suppress(OSError):  # The other end has closed.
                while data:
                    data = data[os.write(self._descriptor, data) :]
