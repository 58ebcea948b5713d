"""`cuelight profile test`: light this, press that, and a report that is safe to publish."""

import platform
import sys
from functools import partial
from math import inf

import anyio
import anyio.to_thread

from cuelight import __version__
from cuelight.devices import specs, usable_profiles
from cuelight.errors import UserError
from cuelight.setup.interrupts import until_interrupted
from scenes.frame import (
    CONTROLS,
    DARK,
    RAIL,
    SCENE_COLUMN,
    Action,
    Colour,
    Control,
    Frame,
    Light,
    Target,
    name_of,
)
from scenes.paint import LOOKS
from scenes.touches import Down
from surface.clock import BEAT, now
from surface.midi.child import ChildFinder, survey
from surface.midi.match import pick
from surface.midi.pipe import Found, Lost, Problems, Show, Start, Upward

PRESS_PATIENCE = 15
_TO_PRESS = [*RAIL.values(), *(Control(x, y) for y in (1, 8) for x in (0, 5, 7, SCENE_COLUMN))]
_ANY_TARGET = Target(Action.SELECT)  # a firm press carries its control's target, and a brush does not


class _DeviceUnderTest:
    """The one device under test, driven by the MIDI process as it is for the daemon."""

    def __init__(self, start: Start) -> None:
        self.found = Found("", "", None)
        self.is_taken = False
        self._start = start
        self._frame: Frame = {}
        self._post, self._heard = anyio.create_memory_object_stream[Upward](inf)

    async def run(self) -> None:
        while True:  # the process ends after an unplug, and while Ctrl-Z keeps us silent
            self._finder = ChildFinder(self._start, self._hear)
            await self._finder.run(partial(anyio.sleep, BEAT))

    async def wait_until_taken(self) -> None:
        while not isinstance(message := await self._heard.receive(), Found):
            if isinstance(message, Problems) and message.lines:
                raise UserError(message.lines[0])

    def show(self, frame: Frame) -> None:
        self._frame = frame
        if self.is_taken:
            lights = [(at, frame.get(at, DARK)._replace(target=_ANY_TARGET)) for at in CONTROLS]
            self._finder.send(Show(self.found.surface, lights, now()))

    async def next_press(self) -> Control:
        since = now()
        while True:
            match await self._heard.receive():
                case Down(_, control, Target(), at) if at >= since:
                    return control

    def _hear(self, message: Upward) -> None:
        if isinstance(message, Found):
            self.found, self.is_taken = message, True
            self.show(self._frame)
        elif isinstance(message, Lost):
            self.is_taken = False
        self._post.send_nowait(message)


async def guided_test(profile: str | None, source: str | None, sink: str | None) -> bool:
    midi = survey()
    devices = pick(midi.listing, usable_profiles(profile)[0], source, sink)
    if len(devices) != 1:
        raise UserError(f"{len(devices)} devices found; plug in one, or choose with --input and --output")
    (found,) = devices
    device = _DeviceUnderTest(Start(specs([found.profile]), source, sink))
    results: dict[str, str] = {}

    with until_interrupted():
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(device.run)
            await device.wait_until_taken()
            results |= await _look(device)
            for control in _TO_PRESS:
                results[name_of(control)] = await _press(device, control)
            tasks.cancel_scope.cancel()
        results["given back"] = await _confirm("Has the device gone dark, or back to its usual lights?")

        # No port name, path or host; and of the identity, not the serial number that may follow.
        identity = device.found.identity or b""
        model = identity[: 11 if identity[:1] == b"\0" else 8].hex(" ") or "no reply"
        print(f"\nCuelight {__version__} device report\nprofile: {found.profile.id}\nidentity: {model}")
        print(f"system: {platform.system()}, {midi.system}, Python {platform.python_version()}")
        print("\n".join(f"{step}: {result}" for step, result in results.items()))
        return set(results.values()) == {"ok"}
    return False


async def _look(device: _DeviceUnderTest) -> dict[str, str]:
    device.show(
        {
            Control(x, y): light
            for y, (shape, light) in enumerate(LOOKS.values(), 1)
            for x, mark in enumerate(shape)
            if mark == "o"
        }
    )
    for shape, light in LOOKS.values():
        print(f"  {shape}  {'dim ' * light.dim}{light.colour}{', pulsing or flashing' * light.pulse}")
    results = {"shapes": await _confirm("Do the rows show these shapes, from the top left?")}
    results["colours"] = await _confirm("Are the colours right, as far as this device has them?")
    return results


async def _press(device: _DeviceUnderTest, control: Control) -> str:
    device.show({control: Light(Colour.GREEN)})
    print(f"Press the one lit control ({name_of(control)}).", flush=True)
    with anyio.move_on_after(PRESS_PATIENCE):
        pressed = await device.next_press()
        return "ok" if pressed == control else f"arrived as {name_of(pressed)}"
    if not device.is_taken:
        raise UserError("the device has gone")
    return "no press arrived"


async def _confirm(question: str) -> str:
    while True:
        print(f"{question} [y/n] ", end="", flush=True)
        if sys.stdin.isatty():
            await anyio.wait_readable(0)
        # On a thread, since the MIDI process gives the device back if our beats stop.
        answer = await anyio.to_thread.run_sync(sys.stdin.readline, abandon_on_cancel=True)
        if not answer:
            raise UserError("the test needs answers on standard input")
        if answer.strip().lower() in ("y", "yes", "n", "no"):
            return "ok" if "y" in answer.lower() else "wrong"
