"""Writes the decision log and the turns from threads, since a slow disk must not hold up a press."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from msgspec.structs import replace

from cuelight import decision_log
from cuelight.decision_log import Entry
from cuelight.history import turn_files
from cuelight.history.journal import Written
from cuelight.history.turn_files import StoredTurn
from cuelight.protocol.wire import Trouble

log = logging.getLogger("cuelight")

PAUSE = 0.02  # A lone entry is written at once, and those that follow it closely are written together.
# Masking holds Python's lock, which the loop must wait for after each system call. So a long batch pauses.
SLICE = 0.002
PRESS_TIMEOUT = 0.01
MOST_UNWRITTEN = 2000  # They are kept while the log cannot be written, and past this the newest are lost.

Item = TypeVar("Item")


@dataclass
class Line(Generic[Item]):
    """An entry on its way to the log."""

    make_entry: Callable[[], Item]
    delivered: bool | None = None
    written: Written | None = None
    was_tried: threading.Event | None = None  # only for a press, which waits for it


class Writer(Generic[Item]):
    name: str  # of the log

    def __init__(self) -> None:
        self.trouble: Trouble | None = None
        self._thread = ThreadPoolExecutor(1)
        self._unwritten: deque[Line[Item]] = deque()
        self._is_asked = False  # The thread has a job that has yet to begin.
        self._hurry = threading.Event()
        self._rested_at = 0.0  # on the thread's own clock

    def add(self, make_entry: Callable[[], Item], is_a_press: bool = False) -> Line[Item]:
        """Unless the disk is slow, a press is in the file when this returns, before its agent hears of it."""
        line = Line(make_entry, was_tried=threading.Event() if is_a_press else None)
        if self._has_room():
            self._unwritten.append(line)
        self.write()
        if line.was_tried and not self.trouble:
            self._hurry.set()
            line.was_tried.wait(PRESS_TIMEOUT)
        return line

    def write(self) -> None:
        """Call it again while there is trouble."""
        if self._unwritten and not self._is_asked:
            self._is_asked = True
            self._thread.submit(self._write_batch)

    def close(self) -> None:
        self.write()
        self._hurry.set()
        self._thread.shutdown()

    def rest(self) -> None:
        """For the thread. Once it has worked for a slice, it pauses for as long."""
        if (worked := time.thread_time() - self._rested_at) > SLICE:
            self._hurry.wait(worked)
            self._rested_at = time.thread_time()

    def _has_room(self) -> bool:
        return len(self._unwritten) < MOST_UNWRITTEN

    def _append(self, lines: list[Line[Item]]) -> Iterator[Written]:
        raise NotImplementedError

    def _write_batch(self) -> None:
        self._is_asked = False
        self._hurry.clear()
        lines, self._rested_at = list(self._unwritten), time.thread_time()
        has_a_press = any(line.was_tried for line in lines)
        try:
            for written, line in zip(self._append(lines), lines, strict=True):
                line.written = written
                self._unwritten.popleft()
                if line.was_tried:
                    line.was_tried.set()
                if not has_a_press:
                    self.rest()
            self.trouble = None
        except OSError as error:
            fix = f"mend that; up to {MOST_UNWRITTEN:,} entries wait until the daemon ends"
            trouble = Trouble(self.name, f"the {self.name} cannot be written: {error}", fix)
            if trouble != self.trouble:
                log.warning("%s", trouble.line)
            self.trouble = trouble
        except Exception:
            # Nobody reads this thread's result, and trying the same entry again would hold up all the rest.
            log.exception("an entry was left out of the %s", self.name)
            self._unwritten.popleft()
        if not has_a_press:
            self._hurry.wait(PAUSE)


class LogWriter(Writer[Entry]):
    name = "decision log"

    def confirm(self, line: Line[Entry], delivered: bool) -> None:
        def confirm() -> None:
            line.delivered = delivered
            if line.written:
                with suppress(OSError):  # The entry then stays unconfirmed, which is still true.
                    decision_log.confirm(line.written, delivered)

        self._thread.submit(confirm)

    def _has_room(self) -> bool:
        return not self.trouble or super()._has_room()

    def _append(self, lines: list[Line[Entry]]) -> Iterator[Written]:
        return decision_log.append(replace(line.make_entry(), delivered=line.delivered) for line in lines)


class TurnWriter(Writer[StoredTurn]):
    name = "file of turns"

    def _append(self, lines: list[Line[StoredTurn]]) -> Iterator[Written]:
        return turn_files.append(line.make_entry() for line in lines)
