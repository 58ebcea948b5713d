"""`cuelight emulator`: a device for any program on this machine to find."""

from rich.text import Text

from cuelight import paths
from cuelight.errors import UserError
from cuelight.setup.interrupts import until_interrupted
from surface.catalog import Catalog
from surface.ports import RtMidi, system_midi
from surface.terminal import TerminalPad
from surface.virtual import emulator_for, on_system_ports


async def emulate(profile: str) -> None:
    device, midi = emulator_for(Catalog(paths.own_profiles()).find(profile)), system_midi()
    if not isinstance(midi, RtMidi):
        raise UserError("virtual ports need the RtMidi back end; unset MIDO_BACKEND")
    with until_interrupted() as scope, on_system_ports(device, midi):
        await TerminalPad(device, lambda: Text(f"Plugged in, on {midi.name} ports."), scope.cancel).run()
