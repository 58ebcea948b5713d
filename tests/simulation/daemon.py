"""One run of the real daemon's core, on the model machine."""

import logging
from contextlib import contextmanager
from types import SimpleNamespace

import anyio

from cuelight.daemon.core import Core
from cuelight.daemon.storage.saved_board import Saved
from scenes import screens, views
from scenes.events import Raise, Ruled, Selected
from scenes.rules import Rules
from tests.simulation.facts import CUES
from tests.simulation.machine import ModelSystem
from tests.simulation.sockets import Listener


class ModelBoardFile:
    def __init__(self, machine):
        self._machine, self._saved = machine, None
        self.path = SimpleNamespace(exists=lambda: bool(self._saved))

    def read(self):
        return self._saved or (Saved([], []), 0.0)

    def write(self, saved):
        self._saved = saved, self._machine.wall_time()


class Daemon:
    def __init__(self, machine, file, settings, checker):
        self._checker = checker
        self.process = machine.start("cuelight")
        self.listener = Listener(self.process)
        self.cards = {}  # the last one of each place, by page and Scene button
        self.process.spawn(self._run(ModelSystem(machine), file, settings))

    def reload(self):
        self.hub.apply(Ruled(Rules(cues=CUES)))

    def save(self):
        self._keeper.stop()
        self._keeper.close()

    def end(self):
        self.process.kill()
        for socket in self.process.sockets.values():
            socket.cut()

    async def _run(self, system, file, settings):
        async with anyio.create_task_group() as tasks:
            core = Core(system, file, tasks)
            self.hub, self._keeper = core.hub, core.keeper
            self.hub.on_row.append(self._draw_card)
            self.hub.on_effect.append(self._follow_user)
            self.reload()
            self._keeper.restore()
            core.serve(self.listener, SimpleNamespace(settings=lambda: settings))

    def _follow_user(self, effect):
        """A person sees which terminal comes forward."""
        if isinstance(effect, Raise | Selected) and (row := self.hub.board.rows.find(effect.conversation)):
            label = views.who(row).label
            if isinstance(effect, Raise):
                self._checker.taken_to(label)
            elif effect.by_next:
                self._checker.next_leads_to(label)

    def _draw_card(self, row):
        card = screens.card(row, self.hub.board.ends_at)
        if card != self.cards.get((card.page, card.scene)):
            self.cards = self.cards | {(card.page, card.scene): card}


class _RaiseErrors(logging.Handler):
    def handle(self, record):
        raise record.exc_info[1] if record.exc_info else RuntimeError(record.getMessage())


@contextmanager
def errors_raised():
    """The daemon logs an exception and goes on. Here that is to end the episode."""
    log, handler = logging.getLogger("cuelight"), _RaiseErrors(logging.ERROR)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
