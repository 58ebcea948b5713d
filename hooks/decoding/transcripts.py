"""The end of an agent's transcript. No maker documents it, so what is unexpected reads as nothing."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import anyio
import msgspec

from hooks.decoding.valid_text import with_valid_text
from hooks.decoding.wall_times import steady_time
from hooks.launch.interface import RowHolder
from hooks.routing.agent_process import read_tail, stamp_of
from hooks.sessions.feed import Observed

TAIL = 512 << 10  # bytes; it is searched, and only a few of its lines are decoded
POLL = 0.25


class Record(NamedTuple):
    position: int  # in the tail, and -1 if there is no such record
    fields: dict[str, Any]

    @property
    def time(self) -> float:
        with suppress(KeyError, TypeError, ValueError):
            return steady_time(datetime.fromisoformat(self.fields["timestamp"]).timestamp())
        return 0.0


def record_at(tail: bytes, position: int) -> Record:
    """The line that has this position in it."""
    start, end = tail.rfind(b"\n", 0, position) + 1, tail.find(b"\n", position)
    with suppress(msgspec.DecodeError, RecursionError):  # it may be half written, or cut
        line = tail[start:end] if end >= 0 else tail[start:]
        return Record(position, msgspec.json.decode(with_valid_text(line), type=dict[str, Any]))
    return Record(-1, {})


def last_record(tail: bytes, mark: bytes) -> Record:
    """`mark` should have quotes in it, since inside a message's text those would be escaped."""
    position = tail.rfind(mark)
    return record_at(tail, position + len(mark)) if position >= 0 else Record(-1, {})


async def forward(
    lease: RowHolder, find: Callable[[str], list[Path]], read: Callable[[bytes], dict[str, Any]]
) -> None:
    """For a launcher, whose daemon may be on another machine. `find` gives a conversation's files."""
    told, followed = None, ""
    paths: list[Path] = []
    stamps: dict[Path, tuple[int, int]] = {}
    while True:
        await anyio.sleep(POLL)
        conversation = lease.conversation
        if conversation != followed or not paths:
            followed, stamps, paths = conversation, {}, find(conversation) if conversation else []
        before, stamps = stamps, {path: stamp_of(str(path)) for path in paths}
        if changed := [path for path in paths if stamps[path] != before.get(path)]:
            latest = max(changed, key=stamps.__getitem__)
            observed = Observed(read(read_tail(str(latest), TAIL)) | {"sessionId": conversation})
            if observed != told:
                lease.say(told := observed)
