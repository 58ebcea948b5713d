"""`cuelight monitor`: a device's messages, with the control that each one means."""

from functools import partial
from math import inf

import anyio

from cuelight.devices import specs, usable_profiles
from cuelight.errors import UserError, remark
from cuelight.setup.interrupts import until_interrupted
from scenes.frame import name_of
from surface.clock import BEAT
from surface.midi.child import ChildFinder, survey
from surface.midi.codec import Codec, identity_in
from surface.midi.match import match, named
from surface.midi.pipe import Found, Overheard, Problems, Start, Upward
from surface.midi.profile import Profile, to_bytes


async def monitor(profile: str | None, source: str | None) -> None:
    listing = survey().listing
    known = {found.input: found.profile for found in match(listing, usable_profiles(profile)[0])}
    ports = list(known) if source is None else named(listing.inputs, source)
    if not ports:
        raise UserError("no such device; choose a port from `cuelight ports` with --input")
    profiles = {port: known[port] for port in ports if port in known}
    unannounced = list(ports)
    post, lines = anyio.create_memory_object_stream[str](inf)

    def hear(message: Upward) -> None:
        match message:
            case Overheard(port, data):
                if line := _in_words(profiles.get(port), data):
                    post.send_nowait(line)
            case Problems([]) if profiles:
                pass  # the device is still being set up
            case Found() | Problems():  # if a daemon has the device, it is in the right mode already
                while unannounced:
                    remark(f"listening to {unannounced.pop(0).name}; Ctrl-C ends it")

    async def listen() -> None:
        start = Start(specs(list(profiles.values())), overhear=ports)
        while True:
            await ChildFinder(start, hear).run(partial(anyio.sleep, BEAT))

    with until_interrupted(), post, lines:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(listen)
            async for line in lines:
                print(line, flush=True)


def _in_words(profile: Profile | None, message: bytes) -> str:
    """Empty for the routine replies to the driver's own questions."""
    if profile is None:
        return message.hex(" ").upper()
    mode = profile.spec.mode
    routine = tuple(to_bytes(reply) for reply in (mode.entered, *mode.announces) if reply)
    if identity_in(message) or message.startswith(routine):
        return ""
    touch = Codec(profile).decode(message)
    meaning = f"  {name_of(touch.control)}: {touch.force.name.lower()}" if touch else ""
    return message.hex(" ").upper() + meaning
