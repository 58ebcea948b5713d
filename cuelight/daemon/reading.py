"""The daemon's side of `cuelight recap` and `cuelight show`. Another machine learns only of its own rows."""

from math import inf

import anyio
import msgspec
from anyio.abc import TaskGroup

from cuelight.daemon.clients.connection import Connection
from cuelight.daemon.hub import Hub, start_contained
from cuelight.daemon.storage.turn_store import TurnStore
from cuelight.protocol import wire
from scenes import recap, screens


class Reading:
    def __init__(self, hub: Hub, turns: TurnStore, tasks: TaskGroup) -> None:
        self._hub, self._turns, self._tasks = hub, turns, tasks

    def answer(self, connection: Connection, hello: wire.ReadingHello, host: str) -> None:
        async def answer() -> None:
            with wanted:
                connection.finish(msgspec.json.encode(await self._reply(hello, host)) + b"\n")

        wanted = anyio.CancelScope()  # No file is read for a client that has gone.
        connection.on_close = wanted.cancel
        connection.ignore_input()
        start_contained(self._tasks, answer)

    async def _reply(self, hello: wire.ReadingHello, host: str) -> wire.Reply:
        match hello:
            case wire.RecapHello(reads_files=True) if not host:
                return wire.Recap(self._turns.live())
            case wire.RecapHello():
                return wire.Recap(await self._turns.recap(hello.seconds, host=host))
            case wire.SeenHello():
                await self._turns.mark_seen(hello.turn, host)
                return wire.Ok()
            case wire.ShowHello():
                try:
                    return await self._shown(hello.which, host)
                except LookupError as error:
                    return wire.Error(str(error))

    async def _shown(self, which: str, host: str) -> wire.Shown:
        is_on_the_board = recap.called_exactly(self._turns.live(host), which)
        past = [] if is_on_the_board else await self._turns.recap(inf, host=host)
        departed = [entry for entry in past if entry.row is None]
        first = recap.chosen([*self._turns.live(host), *departed], which)
        row = next((row for row in self._hub.board.rows if row.index + 1 == first.row), None)
        if row is None:
            return wire.Shown([first], await self._turns.result(first.id or "") or "")
        entries = recap.entries_of(row, self._hub.board.reports.epoch)
        if row.waits:
            return wire.Shown(entries[:1], request=screens.text_of(row.front.request) if row.front else None)
        return wire.Shown(entries, row.turn.record.result if row.turn else "")
