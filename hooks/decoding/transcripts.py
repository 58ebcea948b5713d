"""The end of an agent's transcript. No maker documents it, so what is unexpected reads as nothing."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from hooks.decoding.json_data import decode_or_none

TAIL = 128 << 10  # bytes, for a transcript whose lines are decoded on the daemon's loop
SEARCHED_TAIL = 512 << 10  # for one that is only searched, with a few of its lines decoded


class Files(Protocol):
    def read_tail(self, path: str, size: int) -> bytes: ...

    def stamp_of(self, path: str) -> tuple[int, int]: ...


class FollowedFile:
    """A file that an agent keeps adding to. It is read only when it has changed."""

    def __init__(self, path: str = "", size: int = TAIL) -> None:
        self.path, self._size = path, size
        self._read: object = None

    def read_again(self) -> None:
        self._read = None

    def changed_tail(self, files: Files) -> bytes | None:
        if not self.path:
            return None
        before, self._read = self._read, (self.path, files.stamp_of(self.path))
        return None if self._read == before else files.read_tail(self.path, self._size)


class Record(NamedTuple):
    position: int  # in the tail, and -1 if there is no such record
    fields: dict[str, Any]

    def wall_time(self, key: str) -> float:
        with suppress(KeyError, TypeError, ValueError):
            return datetime.fromisoformat(self.fields[key]).timestamp()
        return 0.0


def record_at(tail: bytes, position: int) -> Record:
    """The line that has this position in it."""
    start, end = tail.rfind(b"\n", 0, position) + 1, tail.find(b"\n", position)
    fields = decode_or_none(tail[start:end] if end >= 0 else tail[start:], dict[str, Any])
    return Record(position, fields) if fields else Record(-1, {})


def last_record(tail: bytes, mark: bytes) -> Record:
    """`mark` should have quotes in it, since inside a message's text those would be escaped."""
    position = tail.rfind(mark)
    return record_at(tail, position + len(mark)) if position >= 0 else Record(-1, {})


def records_with(tail: bytes, mark: bytes) -> Iterable[object]:
    """Oldest first. A line that is cut or half written gives None."""
    return (
        (decode_or_none(line, object) for line in tail.splitlines() if mark in line) if mark in tail else ()
    )
