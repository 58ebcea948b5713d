"""Stores each turn as its record changes, and answers for what has happened."""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from weakref import WeakKeyDictionary

import anyio
import anyio.to_thread
from msgspec.structs import replace

from cuelight.daemon.clients.leases import Leases
from cuelight.daemon.storage.log_writer import TurnWriter
from cuelight.history import turn_files
from cuelight.history.turn_files import Reader, StoredHead, StoredTurn
from cuelight.protocol.wire import Trouble
from scenes import recap, views
from scenes.events import Effect, Recorded, Seen
from scenes.model import State
from scenes.recap import Entry
from scenes.rows import Row
from scenes.turns import result
from scenes.words.masking import masked, masked_for_storing, masked_prose
from surface.clock import now

OPEN_TURN_EVERY = 5.0  # seconds; a turn that is still running is stored no more often


class TurnStore:
    def __init__(self, leases: Leases, is_on: Callable[[], bool]) -> None:
        self._is_on = is_on
        self._hub, self._demo_rows, self._writer = leases.hub, leases.demo_rows, TurnWriter()
        self._held_back: dict[str, StoredTurn] = {}  # by id
        self._marks = WeakKeyDictionary[Row, object]()
        self._one_reader = anyio.CapacityLimiter(1)
        self._hub.on_effect.append(self._record)

    @property
    def trouble(self) -> Trouble | None:
        return self._writer.trouble

    def keeps(self, row: Row) -> bool:
        return self._is_on() and row not in self._demo_rows

    async def run(self) -> None:
        due = now()
        while True:
            await self._hub.beat()
            self._writer.write()
            if not self._held_back:
                due = now() + OPEN_TURN_EVERY
            elif now() >= due:
                self._write_held_back()
                due = now() + OPEN_TURN_EVERY

    def close(self) -> None:
        self._hub.on_effect.remove(self._record)
        self._write_held_back()
        self._writer.close()

    def live(self, host: str = "") -> list[Entry]:
        """This machine sees every row, and another only its own."""
        rows = (row for row in self._hub.board.rows if host in ("", row.conversation.host))
        return recap.of_rows(rows, self._hub.wall_time() - now())

    async def recap(self, seconds: float, most: int | None = None, host: str = "") -> list[Entry]:
        def read() -> list[Entry]:
            past: list[StoredHead] = []
            with suppress(OSError):
                past = Reader(StoredHead).since(since)
            return recap.merged(live, [turn for turn in past if host in ("", turn.host)], since)[:most]

        live, since = self.live(host), self._hub.wall_time() - seconds
        return await anyio.to_thread.run_sync(read, limiter=self._one_reader)

    async def result(self, turn_id: str) -> str | None:
        for row in self._hub.board.rows:
            if row.turn and row.turn.record.id == turn_id:
                return row.turn.record.result
        stored = await self._find(turn_id)
        return result.whole(stored.result) if stored else None

    async def mark_seen(self, turn_id: str, host: str = "") -> None:
        for row in self._hub.board.rows:
            if row.turn and row.turn.record.id == turn_id:
                if host in ("", row.conversation.host):
                    self._hub.apply(Seen(row.conversation))
                return
        if (stored := await self._find(turn_id)) and host in ("", stored.host) and not stored.record.seen:
            self._writer.add(lambda: replace(stored, record=replace(stored.record, seen=True)))

    def find(self, ids: Collection[str], since: float = 0) -> dict[str, StoredTurn]:
        with suppress(OSError):
            return turn_files.find(ids, since)
        return {}

    async def _find(self, turn_id: str) -> StoredTurn | None:
        found = await anyio.to_thread.run_sync(self.find, [turn_id], limiter=self._one_reader)
        return found.get(turn_id)

    def _record(self, effect: Effect) -> None:
        if not (isinstance(effect, Recorded) and self.keeps(effect.row)):
            return
        row, record = effect.row, effect.record
        is_open = record.state is State.RUNNING
        if is_open and not (record.prompt or record.commands or record.files or record.risky):
            return
        _, kind, session, _, cwd, name = views.who(row)
        host = row.conversation.host
        turn = StoredTurn(
            version=1, host=host, kind=kind, session=session, name=name, cwd=cwd, message="", record=record
        )
        # A crash may lose a few counts, but not that a turn has begun, or has done something risky.
        mark = record.id, record.risky
        if is_open and self._marks.get(row) == mark:
            self._held_back[record.id] = turn
        else:
            self._marks[row] = mark
            self._held_back.pop(record.id, None)
            self._writer.add(partial(_for_storing, turn, self._writer.rest))

    def _write_held_back(self) -> None:
        while self._held_back:
            self._writer.add(partial(_for_storing, self._held_back.popitem()[1], self._writer.rest))


def _for_storing(turn: StoredTurn, rest: Callable[[], None]) -> StoredTurn:
    """The writer's thread does this, since a long result takes a while to mask."""
    record = turn.record
    record = replace(
        record,
        prompt=record.prompt and masked_prose(record.prompt),
        result=masked_prose(record.result, rest),
        failed=record.failed and tuple(map(masked_for_storing, record.failed)),
        risky=record.risky and tuple(map(masked_for_storing, record.risky)),
    )
    line = result.line_of(record)
    return replace(
        turn, name=masked(turn.name), message=line, record=replace(record, result=""), result=record.result
    )
