"""`cuelight monitor`: a device's messages, with the control that each one means."""

from math import inf

import anyio
from msgspec.structs import replace

from cuelight import paths
from cuelight.devices.interrupts import until_interrupted
from cuelight.devices.notes import read_notes, yielded_in
from cuelight.devices.profiles import specs, usable_profiles
from cuelight.errors import UserError, remark
from cuelight.settings import load_settings
from scenes.frame import name_of
from surface.clock import BEAT
from surface.midi.child import ChildFinder, survey
from surface.midi.driver.codec import Codec, identity_in
from surface.midi.driver.readings import topics_of
from surface.midi.finder import CANNOT_LISTEN
from surface.midi.match import named, pick
from surface.midi.pipe import Found, Notes, Problems, RawMessage, Start, Upward
from surface.midi.profile import Profile


async def monitor(profile: str | None, source: str | None) -> None:
    settings = load_settings()
    listing = (await survey(settings.midi_python)).listing
    unit = settings.device if source is None else ""
    known = {
        found.input: found.profile for found in pick(listing, usable_profiles(profile)[0], None, None, unit)
    }
    ports = list(known) if source is None else named(listing.inputs, source)
    if not ports:
        raise UserError("no such device; choose a port from `cuelight ports` with --input")
    profiles = {port: known[port] for port in ports if port in known}
    unannounced = list(ports)
    post, lines = anyio.create_memory_object_stream[str](inf)

    start = Start(
        specs(list(profiles.values())),
        unit=unit,
        python=settings.midi_python,
        monitor=ports,
        notes=read_notes(),
    )
    if source is not None and len(profiles) == 1:  # Another unit of that model must be left alone.
        start = replace(start, unit=str(*profiles))

    def hear(message: Upward) -> None:
        nonlocal start
        match message:
            case Notes(notes):
                start = replace(start, notes=notes)
                for name in yielded_in(notes):
                    remark(f"{name} is in another program's mode, so its notes may mean other controls")
            case RawMessage(port, data, is_sent=False):
                if line := _in_words(profiles.get(port), data):
                    post.send_nowait(line)
            case Problems([]) if profiles and not paths.release_file().exists():
                pass  # the device is still being set up
            case Problems(lines) if unheard := [line for line in lines if line.startswith(CANNOT_LISTEN)]:
                remark(unheard[0])
            case Found() | Problems():  # if a daemon has the device, it is in the right mode already
                while unannounced:
                    remark(f"listening to {unannounced.pop(0)}; Ctrl-C ends it")

    async def listen() -> None:
        """A device is put in our mode, so that its notes mean what we say, unless it has been released."""

        async def beat() -> None:
            await anyio.sleep(BEAT)
            if paths.release_file().exists() != is_released:
                life.cancel()

        while True:
            is_released = paths.release_file().exists()
            with anyio.CancelScope() as life:
                await ChildFinder(replace(start, profiles={}, unit="") if is_released else start, hear).run(
                    beat
                )

    with until_interrupted(), post, lines:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(listen)
            async for line in lines:
                print(line, flush=True)


def _in_words(profile: Profile | None, message: bytes) -> str:
    """Returns nothing for the routine replies to the driver's own questions."""
    if profile is None:
        return message.hex(" ").upper()
    routine = tuple(each.start if each.question else each.ours[0] for each in topics_of(profile.spec.mode))
    if identity_in(message) or message.startswith(routine):
        return ""
    touch = Codec(profile).decode(message)
    meaning = f"  {name_of(touch.control)}: {touch.force.name.lower()}" if touch else ""
    return message.hex(" ").upper() + meaning
