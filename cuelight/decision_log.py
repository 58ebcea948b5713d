"""The decision log on disk: versioned JSON Lines, private, and rotated.

An entry is written at the press, so that no crash can lose it. Whether it was delivered is known only later.
That is then written over the `null` in its line, which has a space after it to make room for `false`.
"""

import os
import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import BinaryIO, Literal

import msgspec
from msgspec import Struct

from cuelight.history import journal
from cuelight.history.journal import Written
from hooks.decoding.json_data import decode_or_none
from scenes.model import Ending
from scenes.words.text import one_line

FORMAT = 1
LARGEST_FILE = 5 << 20
OLDER_FILES = 3
LATEST = 128 << 10  # bytes
LONGEST_LINE = 1 << 20
POLL = 0.2
CONFIRMED_WITHIN = 6.0  # seconds for which `--follow` waits to know whether a new entry was delivered

_UNCONFIRMED = b'"delivered":null '
_CONFIRMED = {True: b'"delivered":true ', False: b'"delivered":false'}


class Entry(Struct, kw_only=True):
    version: int = FORMAT
    time: datetime
    type: Literal["request", "stop", "retry", "cue"]
    host: str = ""
    kind: str = ""
    id: str = ""
    label: str = ""
    cwd: str = ""
    tool: str = ""
    summary: str = ""
    detail: str = ""
    ending: Ending = Ending.CHOSEN
    choice: str | None = None
    surface: str | None = None
    delivered: bool | None = None  # null when there was no choice to deliver, or we never heard
    reason: str | None = None  # typed with a rejection
    name: str = ""  # the row's name, as every surface showed it
    question: bool = False  # If so, `choice` is an answer, even if it reads "approve".

    @property
    def is_unconfirmed(self) -> bool:
        return self.ending is Ending.CHOSEN and self.delivered is None

    def is_about(self, agent: str) -> bool:
        wanted = agent.casefold()
        in_name = any(wanted in text.casefold() for text in (self.name, self.label))
        return in_name or any(wanted == text.casefold() for text in (self.kind, self.id, self.host))

    def in_words(self) -> str:
        outcome = self.choice or (self.ending.replace("_", " ") if self.type == "request" else self.type)
        outcome += " (not delivered)" if self.delivered is False else ""
        outcome += " (not confirmed)" if self.is_unconfirmed else ""
        outcome = f"answered {outcome}" if self.question and self.choice else outcome
        agent = f"{self.kind} {self.name or self.label + (self.host and f'@{self.host}')}"
        asked = ": ".join(filter(None, (self.tool, self.summary)))
        parts = (
            f"{self.time.astimezone():%Y-%m-%d %H:%M:%S}",
            agent,
            outcome,
            asked,
            self.reason and f"because: {self.reason}",
            self.surface and f"[{self.surface}]",
        )
        return one_line("  ".join(filter(None, parts)), 1000)


@cache
def _files() -> list[Path]:
    return journal.files_named("decisions", OLDER_FILES)


def append(entries: Iterable[Entry]) -> Iterator[Written]:
    files = _files()
    if journal.is_full(files[0], LARGEST_FILE):
        journal.rotate(files)
    return journal.append(files[0], map(_line, entries))


def _line(entry: Entry) -> bytes:
    line = msgspec.json.encode(entry) + b"\n"
    return line.replace(_UNCONFIRMED.strip(), _UNCONFIRMED) if entry.is_unconfirmed else line


def confirm(written: Written, delivered: bool) -> None:
    """The log may have been rotated or emptied since, so we first make sure that the line is still there."""
    position, line = written
    for path in _files():
        with suppress(FileNotFoundError), open(path, "r+b", 0) as file:
            if os.pread(file.fileno(), len(line), position) == line:
                os.pwrite(file.fileno(), _CONFIRMED[delivered], position + line.index(_UNCONFIRMED))
                return


def read_latest() -> list[Entry]:
    """Returns the entries at the end of the newest file, oldest first."""
    with open(_files()[0], "rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - LATEST))
        return list(Reader().entries_in(file, is_growing=False))


class Reader:
    """Holds only a little of the log at a time."""

    def __init__(self) -> None:
        self.damaged = 0  # lines that could not be read
        self._newest: BinaryIO | None = None

    def past(self, agent: str, last: int | None, goes_on: bool) -> Iterator[Entry]:
        """The oldest entry comes first. With `goes_on`, `future` continues from where this ends."""

        def in_the_last(length: int) -> Iterator[Entry]:
            self.damaged, start = 0, sum(sizes) - length
            for (file, is_growing), size in zip(files, sizes, strict=True):
                file.seek(min(max(start - 1, 0), size))
                entries = self.entries_in(file, is_growing, is_inside_line=start > 0)
                yield from (entry for entry in entries if entry.is_about(agent))
                start -= size

        with ExitStack() as stack:
            # All are opened first, so that a rotation meanwhile neither repeats nor drops any.
            self._newest, *older = map(journal.open_if_there, _files())
            files = [(stack.enter_context(file), False) for file in reversed(older) if file]
            if self._newest:
                files.append((self._newest if goes_on else stack.enter_context(self._newest), goes_on))
            sizes = [os.fstat(file.fileno()).st_size for file, _ in files]
            if last is None:
                yield from in_the_last(sum(sizes))
                return
            # We read from ever further back, until that gives enough.
            length, last = LATEST, min(last, sys.maxsize)
            while len(found := deque(in_the_last(length), last)) < last and length < sum(sizes):
                length *= 8
            yield from found

    def future(self) -> Iterator[Entry]:
        while True:
            file, current = self._newest, journal.open_if_there(_files()[0])
            yield from self.entries_in(file, is_growing=True) if file else ()
            if file and current and os.path.sameopenfile(file.fileno(), current.fileno()):
                current.close()
                if os.fstat(file.fileno()).st_size < file.tell():  # The log has been emptied.
                    file.seek(0)
            elif current:  # the log has been rotated, or is new
                self._newest = current
                if file:
                    file.close()
            time.sleep(POLL)

    def entries_in(self, file: BinaryIO, is_growing: bool, is_inside_line: bool = False) -> Iterator[Entry]:
        while line := file.readline(LONGEST_LINE):
            is_whole = line.endswith(b"\n")
            if is_growing and not is_whole and len(line) < LONGEST_LINE:  # The line is still being written.
                file.seek(-len(line), os.SEEK_CUR)
                return
            if line.strip() and not is_inside_line:
                if entry := decode_or_none(line, Entry):
                    yield _once_confirmed(entry, file, len(line)) if is_growing else entry
                else:
                    self.damaged += 1
            is_inside_line = not is_whole


def _once_confirmed(entry: Entry, file: BinaryIO, length: int) -> Entry:
    """Reads the last line again until it says whether its entry was delivered."""
    while entry.is_unconfirmed:
        entry = decode_or_none(os.pread(file.fileno(), length, file.tell() - length), Entry) or entry
        if not entry.is_unconfirmed or abs(time.time() - entry.time.timestamp()) > CONFIRMED_WITHIN:
            break
        time.sleep(POLL / 10)
    return entry
