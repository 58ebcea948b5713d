"""Writes the decision log from a thread, since a slow disk must not hold up a press."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from cuelight import decision_log
from cuelight.decision_log import Entry, Written
from cuelight.protocol.wire import Trouble

log = logging.getLogger("cuelight")

PAUSE = 0.02  # A lone entry is written at once, and those that follow it closely are written together.
# Masking holds Python's lock, which the loop must wait for after each system call. So a long batch pauses.
SLICE = 0.002
PRESS_TIMEOUT = 0.01
MOST_UNWRITTEN = 2000  # They are kept while the log cannot be written, and past this the newest are lost.


@dataclass
class Line:
    """An entry on its way to the log."""

    make_entry: Callable[[], Entry]
    delivered: bool | None = None
    written: Written | None = None
    was_tried: threading.Event | None = None  # only for a press, which waits for it


class LogWriter:
    def __init__(self) -> None:
        self.trouble: Trouble | None = None
        self._thread = ThreadPoolExecutor(1)
        self._unwritten: deque[Line] = deque()
        self._is_asked = False  # The thread has a job that has yet to begin.
        self._hurry = threading.Event()

    def add(self, make_entry: Callable[[], Entry], is_a_press: bool) -> Line:
        """Unless the disk is slow, a press is in the file when this returns, before its agent hears of it."""
        line = Line(make_entry, was_tried=threading.Event() if is_a_press else None)
        if not self.trouble or len(self._unwritten) < MOST_UNWRITTEN:
            self._unwritten.append(line)
        self.write()
        if line.was_tried and not self.trouble:
            self._hurry.set()
            line.was_tried.wait(PRESS_TIMEOUT)
        return line

    def confirm(self, line: Line, delivered: bool) -> None:
        def confirm() -> None:
            line.delivered = delivered
            if line.written:
                with suppress(OSError):  # The entry then stays unconfirmed, which is still true.
                    decision_log.confirm(line.written, delivered)

        self._thread.submit(confirm)

    def write(self) -> None:
        """Call it again while there is trouble."""
        if self._unwritten and not self._is_asked:
            self._is_asked = True
            self._thread.submit(self._write_batch)

    def close(self) -> None:
        self.write()
        self._hurry.set()
        self._thread.shutdown()

    def _write_batch(self) -> None:
        self._is_asked = False
        self._hurry.clear()
        lines, began = list(self._unwritten), time.thread_time()
        has_a_press = any(line.was_tried for line in lines)
        try:
            entries = (replace(line.make_entry(), delivered=line.delivered) for line in lines)
            for written, line in zip(decision_log.append(entries), lines, strict=True):
                line.written = written
                self._unwritten.popleft()
                if line.was_tried:
                    line.was_tried.set()
                if not has_a_press and (worked := time.thread_time() - began) > SLICE:
                    self._hurry.wait(worked)
                    began = time.thread_time()
            self.trouble = None
        except OSError as error:
            fix = f"mend that; up to {MOST_UNWRITTEN:,} entries wait until the daemon ends"
            trouble = Trouble("decision log", f"the decision log cannot be written: {error}", fix)
            if trouble != self.trouble:
                log.warning("%s", trouble.line)
            self.trouble = trouble
        except Exception:
            # Nobody reads this thread's result, and trying the same entry again would hold up all the rest.
            log.exception("an entry was left out of the decision log")
            self._unwritten.popleft()
        if not has_a_press:
            self._hurry.wait(PAUSE)
