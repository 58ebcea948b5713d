"""`daemon --virtual`: an emulated device and the legend, in the daemon's terminal."""

import logging
from collections import deque
from collections.abc import Callable

import anyio

from cuelight.daemon.hub import Hub
from cuelight.devices.profiles import specs
from cuelight.errors import UserError
from scenes.model import BUSY
from scenes.words.text import one_line
from surface.clock import now
from surface.errors import MidiError
from surface.legend import NO_AGENTS
from surface.midi import virtual
from surface.midi.devices import Devices
from surface.midi.local import LocalFinder
from surface.midi.pipe import Start
from surface.midi.profile import Profile
from surface.terminal import TerminalPad
from surface.terminal_picture import Words

DEFAULT_VIRTUAL = "launchpad-mini-mk3"
AGES_EVERY = 20.0  # seconds


class VirtualPad(logging.Handler):
    """The real driver on an emulator. It owns the screen, so it also shows the latest log lines."""

    def __init__(self, hub: Hub, profiles: list[Profile], quit: Callable[[], None]) -> None:
        super().__init__()
        self._hub = hub
        self._profile = next((each for each in profiles if each.id == DEFAULT_VIRTUAL), profiles[0])
        self._notes: deque[str] = deque(maxlen=3)
        try:
            self.device = virtual.emulator_for(self._profile)
        except MidiError as error:
            raise UserError(str(error)) from None
        self.screen = TerminalPad(self.device, self._words, quit)
        self._devices = Devices(hub, "virtual", LocalFinder, Start(specs([self._profile])))

    def use(self, profiles: list[Profile]) -> None:
        """The emulated model stays the same, so only a change to its own profile applies."""
        if same := [each for each in profiles if each.id == self._profile.id]:
            self._profile = same[0]
            self._devices.use(Start(specs(same)))

    async def run(self) -> None:
        with virtual.plugged_in(self.device):
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._devices.run)
                await self.screen.run(self._hub.change, self._time_passing)

    def emit(self, record: logging.LogRecord) -> None:
        self._notes.append(one_line(self.format(record), 500))
        self.screen.redraw()

    async def _time_passing(self) -> None:
        """Times count up, and a turn's age soon only in minutes. Otherwise the screen is left alone."""
        await self._hub.beat()
        rows = self._hub.board.rows
        while not any(row.state in BUSY or (row.turn and now() < row.ended_at + 61) for row in rows):
            with anyio.move_on_after(AGES_EVERY if any(row.turn for row in rows) else None):
                await self._hub.change()
                continue
            return

    def _words(self) -> Words:
        board, moment = self._hub.board, now()
        shown = [board.view(row, moment) for row in board.rows.on_page(board.page)]
        others = [row for row in board.rows if row.page != board.page]
        notes = [] if shown or others else [NO_AGENTS]
        waiting = sum(row.waits for row in others)
        other_pages = f"Page {board.page + 1}; {len(others)} more, {waiting} waiting" if others else ""
        notes += reversed(self._notes)
        return Words(self._hub.caption, shown, notes, other_pages, self._hub.wall_time(), self._profile.rail)
