"""The board, the finder and the driver on emulators, all in this process and on virtual time."""

import asyncio
import selectors
from contextlib import ExitStack, asynccontextmanager
from itertools import count

import anyio

from cuelight.daemon.hub import Hub
from scenes.events import Said
from scenes.grid.paint import LOOKS
from scenes.messages import Answer, Ask, Report
from scenes.model import AgentId, Request, State
from scenes.rules import Rules
from surface.emulator.families import MODELS
from surface.midi import virtual
from surface.midi.devices import Devices
from surface.midi.local import LocalFinder
from surface.midi.pipe import Start
from tests.rig.driven import PROFILES, clock

SETTLING = 5  # seconds; enough to find a device, take it and outwait its guard

_units = count()


class _Selector(selectors.DefaultSelector):
    def select(self, timeout=None):
        clock.time += timeout + 1e-9  # A timer that is due only by rounding must not spin.
        return super().select(0)


class VirtualLoop(asyncio.SelectorEventLoop):
    """Moves the clock on where another loop would wait."""

    def __init__(self):
        super().__init__(_Selector())

    def time(self):
        return clock.time


class _Finder(LocalFinder):
    async def run(self, beat):
        await super().run(beat)
        await anyio.sleep(0.1)  # As with the MIDI process, its last messages arrive before its end.


class Pad:
    def __init__(self, model):
        self.device, self._unit, self._cable = MODELS[model](), next(_units), ExitStack()

    def plug(self):
        self._cable.enter_context(virtual.plugged_in(self.device, self._unit))

    def unplug(self):
        self._cable.close()

    def shows(self, line, state):
        shape = "".join("o" if (x, line) in self.device.picture else "." for x in range(4))
        return shape == LOOKS[state][0]

    async def tap(self, place, seconds=0.05):
        self.device.press(place)
        await anyio.sleep(seconds)
        self.device.release(place)
        await anyio.sleep(0.1)


class Wired:
    def __init__(self):
        self.hub, self.pads, self.choices = Hub(Rules()), [], []
        start = Start({name: profile.spec for name, profile in PROFILES.items()})
        self.devices = Devices(self.hub, "virtual", _Finder, start)

    def pad(self, model="launchpad-mini-mk3"):
        self.pads.append(pad := Pad(model))
        pad.plug()
        return pad

    async def settle(self):
        await anyio.sleep(SETTLING)

    def run(self, name="a"):
        self.hub.apply(Said(AgentId("", "test", name), Report(State.RUNNING)))

    def ask(self, command, name="a", **fields):
        """The request's choice is added to `choices`."""

        def obey(order):
            assert isinstance(order, Answer)
            self.choices.append(order.choice)

        request = Request(command, command, command=command, **fields)
        self.hub.apply(Said(AgentId("", "test", name), Ask(request), obey))

    @property
    def surfaces(self):
        return sorted(surface.profile for surface in self.hub.surfaces.values())

    @property
    def yielded(self):
        return [note.port for note in self.devices.notes if note.state == "yielded"]


@asynccontextmanager
async def wired_up():
    wired = Wired()
    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(wired.hub.run)
            tasks.start_soon(wired.devices.run)
            yield wired
            tasks.cancel_scope.cancel()
    finally:
        for pad in wired.pads:
            pad.unplug()
