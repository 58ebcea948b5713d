"""The stored turns on disk: versioned JSON Lines, private, masked and bounded.

Each line has a whole turn, and replaces any earlier line with its id. When the newest file is full, only the
last line of each turn moves on to the older files. So those hold a line or so for each turn.
"""

import os
from collections import deque
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Generic, Literal, TypeVar

import msgspec

from cuelight.history import journal
from cuelight.history.journal import Written
from hooks.decoding.json_data import decode_or_none
from scenes.recap import PastTurn

LARGEST_NEWEST = 512 << 10  # To move its lines on takes memory for each, which the daemon then keeps.
LARGEST_FILE = 4 << 20
OLDER_FILES = 18


class StoredHead(PastTurn, frozen=True, kw_only=True, gc=False):
    """A line without its result, which is most of it."""

    version: Literal[1]


class StoredTurn(StoredHead, frozen=True, kw_only=True, gc=False):
    result: str = ""


Shape = TypeVar("Shape", bound=StoredHead)


class Reader(Generic[Shape]):
    def __init__(self, shape: type[Shape]) -> None:
        self.damaged = 0  # lines that could not be read
        self._shape, self._decoder = shape, msgspec.json.Decoder(shape)

    def since(self, time: float) -> list[Shape]:
        """It may also return some that are older."""
        found: dict[str, Shape] = {}
        for content in _contents(time):
            for turn in reversed(self.turns_in(content)):
                found.setdefault(turn.record.id, turn)
        return list(reversed(found.values()))

    def turns_in(self, content: bytes) -> list[Shape]:
        try:
            return self._decoder.decode_lines(content)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            # A last line with no end may still be being written.
            turns = [decode_or_none(line, self._shape) for line in content.split(b"\n") if line.strip()]
            self.damaged += turns[: None if content.endswith(b"\n") else -1].count(None)
            return [turn for turn in turns if turn]


def append(turns: Iterable[StoredTurn]) -> Iterator[Written]:
    newest, *older = journal.files_named("turns", OLDER_FILES)
    if journal.is_full(newest, LARGEST_NEWEST):
        if journal.is_full(older[0], LARGEST_FILE):
            journal.rotate(older)
        deque(journal.append(older[0], _last_lines(newest)), maxlen=0)
        newest.unlink()
    return journal.append(newest, map(_line, turns))


def _last_lines(path: Path) -> Iterator[bytes]:
    """The last of each turn. We go line by line, since the daemon would keep the memory of a whole file."""
    with path.open("rb") as file:
        turns = (decode_or_none(line, StoredHead) for line in file)
        wanted = set({turn.record.id: at for at, turn in enumerate(turns) if turn}.values())
        file.seek(0)
        yield from (line.rstrip(b"\n") + b"\n" for at, line in enumerate(file) if at in wanted)


def find(ids: Collection[str], since: float = 0) -> dict[str, StoredTurn]:
    """Only their own lines are decoded, and only as many files are read as it takes."""
    found: dict[str, StoredTurn] = {}
    with closing(_contents(since)) as contents:
        while (wanted := set(ids) - found.keys()) and (content := next(contents, None)) is not None:
            found |= {each: turn for each in wanted if (turn := _last_in(content, each))}
    return found


def _last_in(content: bytes, turn_id: str) -> StoredTurn | None:
    mark, end = msgspec.json.encode(turn_id), len(content)
    while (at := content.rfind(mark, 0, end)) >= 0:
        end, line_end = content.rfind(b"\n", 0, at) + 1, content.find(b"\n", at)
        turn = decode_or_none(content[end : line_end if line_end >= 0 else None], StoredTurn)
        if turn and turn.record.id == turn_id:
            return turn
    return None


def _contents(since: float) -> Generator[bytes, None, None]:
    """The newest comes first. All are opened at once, so that a rotation meanwhile drops none."""
    with ExitStack() as stack:
        opened = map(journal.open_if_there, journal.files_named("turns", OLDER_FILES))
        for file in [stack.enter_context(each) for each in opened if each]:
            yield file.read()
            if os.fstat(file.fileno()).st_mtime < since:  # It is read all the same, since a clock can be set.
                return


def _line(turn: StoredTurn) -> bytes:
    return msgspec.json.encode(turn) + b"\n"
