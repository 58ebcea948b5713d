"""`cuelight emulator`: a device for any program on this machine to find."""

import os
import sys
from typing import NoReturn

from cuelight import paths
from cuelight.devices.interrupts import until_interrupted
from cuelight.errors import UserError
from cuelight.person import refuse_an_agents_keyboard
from surface.midi.catalog import Catalog
from surface.midi.child import survey
from surface.midi.ports import RtMidi, system_midi
from surface.midi.virtual import emulator_for
from surface.terminal import TerminalPad
from surface.terminal_picture import Words


async def emulate(profile: str) -> NoReturn:
    refuse_an_agents_keyboard()
    found = Catalog(paths.own_profiles()).find(profile)
    device, midi = emulator_for(found), system_midi()
    if not isinstance(midi, RtMidi):
        raise UserError("virtual ports need the RtMidi back end; unset MIDO_BACKEND")
    await survey(python=())  # if the library is going to abort, let it do so in another process
    with until_interrupted() as scope:
        device.emit = midi.open_virtual(device.name, device.readable, device.writable, device.receive)
        words = Words(notes=[f"Plugged in, on {midi.name} ports."], rail=found.rail)
        await TerminalPad(device, lambda: words, scope.cancel).run()
    sys.stdout.flush()
    os._exit(0)  # Python's own way out would close the ports, and RtMidi can crash or hang doing that
