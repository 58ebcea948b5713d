"""The daemon's side of `status`, `recap` and `show`. Another machine learns only of its own rows."""

import time
from collections.abc import Awaitable, Callable
from math import inf

import anyio
import anyio.to_thread
import msgspec
from anyio.abc import TaskGroup

from cuelight.build import build
from cuelight.daemon.clients.connection import Connection
from cuelight.daemon.hub import Hub, start_contained
from cuelight.daemon.storage.turn_store import TurnStore
from cuelight.protocol import replies, wire
from scenes import recap, screens
from scenes.model import ROWS_PER_PAGE

MOST_DRAWN = 2 * ROWS_PER_PAGE  # A client draws more rows itself, so that no press waits for them.


class Reading:
    def __init__(self, hub: Hub, turns: TurnStore, tasks: TaskGroup) -> None:
        self._hub, self._turns, self._tasks = hub, turns, tasks

    def answer(self, connection: Connection, hello: wire.ReadingHello, host: str) -> None:
        async def reply() -> bytes:
            return msgspec.json.encode(await self._reply(hello, host)) + b"\n"

        self._send_when_ready(connection, reply)

    def draw(
        self, connection: Connection, snapshot: Callable[[], replies.Snapshot], screen: wire.Screen
    ) -> None:
        """It spares the client loading rich, wherever the client would have drawn just the same."""

        def drawn(status: replies.Snapshot) -> bytes:
            from cuelight.status.picture import as_text

            return f"={as_text(status, screen)}".encode(errors="replace")

        is_alike = (screen.build, screen.utc_offset) == (build(), time.localtime().tm_gmtoff)
        if is_alike and len(self._hub.board.rows) <= MOST_DRAWN:
            self._send_when_ready(connection, lambda: anyio.to_thread.run_sync(drawn, snapshot()))
        else:
            connection.finish(wire.Ok())

    def _send_when_ready(self, connection: Connection, reply: Callable[[], Awaitable[bytes]]) -> None:
        async def answer() -> None:
            with wanted:
                connection.finish(await reply())

        wanted = anyio.CancelScope()  # No file is read for a client that has gone.
        connection.on_close = wanted.cancel
        connection.ignore_input()
        start_contained(self._tasks, answer)

    async def _reply(self, hello: wire.ReadingHello, host: str) -> replies.Reply:
        match hello:
            case wire.RecapHello(reads_files=True) if not host:
                return replies.Recap(self._turns.live())
            case wire.RecapHello():
                return replies.Recap(await self._turns.recap(hello.seconds, host=host))
            case wire.SeenHello():
                await self._turns.mark_seen(hello.turn, host)
                return wire.Ok()
            case wire.ShowHello():
                try:
                    return await self._shown(hello.which, host)
                except LookupError as error:
                    return wire.Error(str(error))

    async def _shown(self, which: str | None, host: str) -> replies.Shown:
        is_on_the_board = which is None or recap.called_exactly(self._turns.live(host), which)
        past = [] if is_on_the_board else await self._turns.recap(inf, host=host)
        departed = [entry for entry in past if entry.row is None]
        first = recap.chosen([*self._turns.live(host), *departed], which)
        row = next((row for row in self._hub.board.rows if row.index + 1 == first.row), None)
        if row is None:
            return replies.Shown([first], await self._turns.result(first.id or "") or "")
        entries = recap.entries_of(row, self._hub.board.reports.epoch)
        if row.waits:
            return replies.Shown(
                entries[:1], request=screens.text_of(row.front.request) if row.front else None
            )
        return replies.Shown(entries, row.turn.record.result if row.turn else "")
