"""`cuelight monitor`: a device's messages, with the control that each one means."""

from contextlib import AsyncExitStack, suppress
from functools import partial

import anyio

from cuelight import paths
from cuelight.devices import usable_profiles
from cuelight.errors import UserError, remark
from cuelight.setup.interrupts import until_interrupted
from scenes.frame import name_of
from surface.claim import claim
from surface.codec import Codec
from surface.driver import Driver
from surface.errors import MidiError
from surface.match import match, named
from surface.ports import system_midi


async def monitor(profile: str | None, source: str | None) -> None:
    midi = system_midi()
    listing = midi.listing()
    known = {found.input: found for found in match(listing, usable_profiles(profile)[0])}
    ports = list(known) if source is None else named(listing.inputs, source)
    if not ports:
        raise UserError("no such device; choose a port from `cuelight ports` with --input")
    with until_interrupted():
        async with AsyncExitStack() as opened:
            for port in ports:
                found = known.get(port)
                if found:
                    with suppress(MidiError):  # the daemon has it, and so it is in the right mode already
                        opened.enter_context(claim(paths.private(paths.runtime_folder()), port))
                        await opened.enter_async_context(Driver.connect(midi, found, lambda *touch: None))
                show = partial(_show, Codec(found.profile) if found else None)
                opened.callback(midi.open(port, None, show).close)
                remark(f"listening to {port.name}; Ctrl-C ends it")
            await anyio.sleep_forever()


def _show(codec: Codec | None, message: bytes) -> None:
    touch = codec and codec.decode(message)
    meaning = f"  {name_of(touch.control)}: {touch.force.name.lower()}" if touch else ""
    print(message.hex(" ").upper() + meaning, flush=True)
