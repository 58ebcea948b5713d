"""`cuelight profile test`: light this, press that, and a report that is safe to publish."""

import platform
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio
import anyio.to_thread

from cuelight import __version__
from cuelight.devices.device_under_test import DeviceUnderTest
from cuelight.devices.interrupts import until_interrupted
from cuelight.devices.profiles import specs, usable_profiles
from cuelight.errors import UserError
from cuelight.settings import load_settings
from scenes.frame import APPROVE, RAIL, SCENE_COLUMN, Action, Colour, Control, Light, Target, name_of
from scenes.grid.paint import LOOKS
from surface.midi.child import survey
from surface.midi.match import pick
from surface.midi.pipe import Start

PRESS_TIMEOUT = 15
CHANGE_TIMEOUT = 90
_TO_PRESS = [*RAIL.values(), *(Control(x, y) for y in (1, 8) for x in (0, 5, 7, SCENE_COLUMN))]


async def guided_test(profile: str | None, source: str | None, sink: str | None) -> bool:
    settings = load_settings()
    midi = await survey(settings.midi_python)
    devices = pick(midi.listing, usable_profiles(profile)[0], source, sink, settings.device)
    if len(devices) != 1:
        raise UserError(f"{len(devices)} devices found; plug in one, or choose with --input and --output")
    (found,) = devices
    start = Start(specs([found.profile]), source, sink, settings.device, settings.midi_python, [found.input])

    with until_interrupted():
        async with _taken(start) as device:
            as_found = list(device.said)
            results = await _look(device)
            for control in filter(found.profile.addresses.__contains__, _TO_PRESS):  # It may lack Next.
                results[name_of(control)] = await _press(device, control)
        results["given back"] = await _confirm("Has the device gone dark, or back to its usual lights?")
        change = await _change_of_mode(start)

        # No port name, path or host; and of the identity, not the serial number that may follow.
        identity = (device.found and device.found.identity) or b""
        model = identity[: 11 if identity[:1] == b"\0" else 8].hex(" ") or "no reply"
        print(f"\nCuelight {__version__} device report\nprofile: {found.profile.id}\nidentity: {model}")
        print(f"system: {platform.system()}, {midi.system}, Python {platform.python_version()}")
        print("\n".join(f"{step}: {result}" for step, result in results.items()))
        print("said on being taken:", *(as_found or ["nothing"]), sep="\n  ")
        print(*change, sep="\n  ")
        return set(results.values()) == {"ok"}
    return False


@asynccontextmanager
async def _taken(start: Start) -> AsyncIterator[DeviceUnderTest]:
    device = DeviceUnderTest(start)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(device.run)
        await device.wait_until_taken()
        yield device
        tasks.cancel_scope.cancel()


async def _change_of_mode(start: Start) -> list[str]:
    """It is only recorded, since some models have no way to tell."""
    question = "Can you change its mode under us, with music software or its own Setup button?"
    if await _confirm(question, at_end_of_input="wrong") != "ok":
        return ["change of mode: not tried"]
    async with _taken(start) as device:
        device.said.clear()
        # While Approve is lit, the driver keeps asking everything that the device answers.
        device.show({APPROVE: Light(Colour.GREEN, target=Target(Action.APPROVE))})
        print(f"Do that now. We listen until the device says so, or for {CHANGE_TIMEOUT} s.", flush=True)
        with anyio.move_on_after(CHANGE_TIMEOUT):
            await device.yielded.wait()
    return [f"change of mode: {'noticed' if device.yielded.is_set() else 'not noticed'}", *device.said]


async def _look(device: DeviceUnderTest) -> dict[str, str]:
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


async def _press(device: DeviceUnderTest, control: Control) -> str:
    device.show({control: Light(Colour.GREEN)})
    print(f"Press the one lit control ({name_of(control)}).", flush=True)
    with anyio.move_on_after(PRESS_TIMEOUT):
        pressed = await device.next_press()
        return "ok" if pressed == control else f"arrived as {name_of(pressed)}"
    if not device.is_taken:
        raise UserError("the device has gone")
    return "no press arrived"


async def _confirm(question: str, at_end_of_input: str = "") -> str:
    while True:
        print(f"{question} [y/n] ", end="", flush=True)
        if sys.stdin.isatty():
            await anyio.wait_readable(0)
        # On a thread, since the MIDI process gives the device back if our beats stop.
        answer = await anyio.to_thread.run_sync(sys.stdin.readline, abandon_on_cancel=True)
        if not answer and at_end_of_input:
            return at_end_of_input
        if not answer:
            raise UserError("the test needs answers on standard input")
        if answer.strip().lower() in ("y", "yes", "n", "no"):
            return "ok" if "y" in answer.lower() else "wrong"
