"""The board, its agents and their socket. It has no surface, and tells nobody anything."""

from collections.abc import Awaitable, Callable
from functools import partial
from socket import socket

import anyio
from anyio.abc import TaskGroup

from cuelight.daemon.changes.lookout import Lookout
from cuelight.daemon.clients.leases import Leases
from cuelight.daemon.clients.server import Controls, Server
from cuelight.daemon.hub import Hub, run_contained
from cuelight.daemon.reading import Reading
from cuelight.daemon.routers import Routers
from cuelight.daemon.storage.keeper import Keeper
from cuelight.daemon.storage.saved_board import BoardFile
from cuelight.daemon.storage.turn_store import TurnStore
from cuelight.daemon.system import DaemonSystem
from hooks.signs import Signs
from scenes.rules import Rules


class Core:
    def __init__(
        self,
        system: DaemonSystem,
        file: BoardFile | None,
        tasks: TaskGroup,
        stores_turns: Callable[[], bool] = lambda: False,
    ) -> None:
        self._system, self._tasks = system, tasks
        self.hub = Hub(Rules(), system.wall_time)
        self.watches = system.make_watches()
        self.hub.before_beat.append(self.watches.collect)
        self.routers = Routers(self.hub, system, self.watches)
        self.leases = Leases(self.hub, self.routers)
        self.turns = self.hub.history = TurnStore(self.leases, stores_turns)
        self.keeper = Keeper(self.leases, system, file, self.turns) if file else None
        self.keep_running(self.hub.run)

    def serve(self, listener: socket, controls: Controls) -> Server:
        if self.keeper:
            self.keep_running(self.keeper.run)
        self.keep_running(self.routers.watch)
        reading = Reading(self.hub, self.turns, self._tasks)
        server = Server(self.leases, controls, self._system, reading.answer, reading.draw)
        self._tasks.start_soon(server.serve, listener)
        return server

    def on_signs(self, signs: Callable[[], Signs | None]) -> Callable[[], Awaitable[None]]:
        """Returns a beat that rests while there are none."""
        return partial(Lookout(self.watches, signs).wait, self.hub.beat)

    def keep_running(self, part: Callable[[], Awaitable[None]]) -> None:
        async def restarting() -> None:
            while True:
                await run_contained(part)
                await anyio.sleep(1)

        self._tasks.start_soon(restarting)
