"""`cuelight profile test`: light this, press that, and a report that is safe to publish."""

import platform
import sys
from math import inf

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream

from cuelight import __version__, paths
from cuelight.devices import picker, usable_profiles
from cuelight.errors import UserError
from cuelight.setup.interrupts import until_interrupted
from scenes.frame import RAIL, SCENE_COLUMN, Colour, Control, Light, name_of
from scenes.paint import LOOKS
from surface.claim import claim
from surface.codec import Force
from surface.driver import Driver
from surface.ports import system_midi

PRESS_PATIENCE = 15
_TO_PRESS = [*RAIL.values(), *(Control(x, y) for y in (1, 8) for x in (0, 5, 7, SCENE_COLUMN))]


async def guided_test(profile: str | None, source: str | None, sink: str | None) -> bool:
    midi = system_midi()
    devices = picker(usable_profiles(profile)[0], source, sink)(midi.listing())
    if len(devices) != 1:
        raise UserError(f"{len(devices)} devices found; plug in one, or choose with --input and --output")
    (found,) = devices
    post, presses = anyio.create_memory_object_stream[Control](inf)
    results: dict[str, str] = {}

    def touched(control: Control, force: Force, shown: object) -> None:
        if force is Force.PRESS:
            post.send_nowait(control)

    with until_interrupted(), post, presses, claim(paths.private(paths.runtime_folder()), found.input):
        async with Driver.connect(midi, found, touched) as driver:
            results |= await _look(driver)
            for control in _TO_PRESS:
                results[name_of(control)] = await _press(driver, control, presses)
        results["given back"] = await _confirm("Has the device gone dark, or back to its usual lights?")

        # No port name, path or host; and of the identity, not the serial number that may follow.
        identity = driver.identity or b""
        model = identity[: 11 if identity[:1] == b"\0" else 8].hex(" ") or "no reply"
        print(f"\nCuelight {__version__} device report\nprofile: {found.profile.id}\nidentity: {model}")
        print(f"system: {platform.system()}, {midi.name}, Python {platform.python_version()}")
        print("\n".join(f"{step}: {result}" for step, result in results.items()))
        return set(results.values()) == {"ok"}
    return False


async def _look(driver: Driver) -> dict[str, str]:
    driver.show(
        {
            Control(x, y): light
            for y, (shape, light) in enumerate(LOOKS.values(), 1)
            for x, mark in enumerate(shape)
            if mark == "o"
        }
    )
    for shape, light in LOOKS.values():
        print(f"  {shape}  {'dim ' * light.dim}{light.colour}{', pulsing' * light.pulse}")
    results = {"shapes": await _confirm("Do the rows show these shapes, from the top left?")}
    results["colours"] = await _confirm("Are the colours right, as far as this device has them?")
    return results


async def _press(driver: Driver, control: Control, presses: MemoryObjectReceiveStream[Control]) -> str:
    while presses.statistics().current_buffer_used:
        presses.receive_nowait()
    driver.show({control: Light(Colour.GREEN)})
    print(f"Press the one lit control ({name_of(control)}).", flush=True)
    with anyio.move_on_after(PRESS_PATIENCE):
        pressed = await presses.receive()
        return "ok" if pressed == control else f"arrived as {name_of(pressed)}"
    return "no press arrived"


async def _confirm(question: str) -> str:
    while True:
        print(f"{question} [y/n] ", end="", flush=True)
        if sys.stdin.isatty():
            await anyio.wait_readable(0)
        answer = sys.stdin.readline()
        if not answer:
            raise UserError("the test needs answers on standard input")
        if answer.strip().lower() in ("y", "yes", "n", "no"):
            return "ok" if "y" in answer.lower() else "wrong"
