"""One life of the real daemon's core."""

from pathlib import Path

from cuelight.daemon.clients.leases import Leases
from cuelight.daemon.clients.server import Server
from cuelight.daemon.hub import Hub
from cuelight.daemon.routers import Routers
from cuelight.daemon.storage.keeper import Keeper
from scenes import screens
from scenes.events import Ruled
from scenes.rules import Rules
from tests.simulation.machine import ModelSystem
from tests.simulation.sockets import Listener


class Daemon:
    """Wired as `cuelight/daemon/main.py` does it, without the parts that only tell or record."""

    def __init__(self, machine, settings):
        self.process = machine.running = machine.start("cuelight")
        self.listener = Listener(self.process)
        self.cards = {}  # the last one of each place, by page and Scene button
        self.hub = hub = Hub(Rules())
        hub.on_row.append(self._draw_card)
        routers = Routers(hub, ModelSystem(machine))
        leases = Leases(hub, routers)
        self._keeper = Keeper(hub, routers, leases, Path("agents.sock"))
        self.reload()
        self._keeper.restore()
        server = Server(hub, routers, leases, None, lambda: settings)
        for task in hub.run(), routers.watch(), server.serve(self.listener):
            self.process.spawn(task)

    def reload(self):
        self.hub.apply(Ruled(Rules()))

    def save(self):
        self._keeper.stop()
        self._keeper.close()

    def end(self):
        self.process.kill()
        for socket in self.listener.sockets.values():
            socket.cut()

    def _draw_card(self, row):
        card = screens.card(row, self.hub.board.ends_at)
        if card != self.cards.get((card.page, card.scene)):
            self.cards = self.cards | {(card.page, card.scene): card}
