"""The virtual back end: emulators on ports in this process."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import mido

from surface.emulator.device import Device
from surface.emulator.families import MODELS
from surface.errors import MidiError
from surface.midi.match import Listing, Port, match
from surface.midi.ports import Receiver, Sender, as_midi_error
from surface.midi.profile import Profile

_plug_stamps = Counter[str]()


class _Cable:
    """One plugging-in. As on ALSA, ports opened on an earlier one stay dead without an error."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.readers: list[Receiver] = []
        self.live = True

    def emit(self, data: bytes) -> None:
        for reader in self.readers if self.live else []:
            reader(data)

    def send(self, data: bytes) -> None:
        with as_midi_error(__name__):
            mido.Message.from_bytes(data)  # This refuses anything but one whole message.
            if self.live:
                self.device.receive(data)


_cables: dict[str, _Cable] = {}


def emulator_for(profile: Profile) -> Device:
    """The model whose ports this profile would pick, so a user's own profile is emulated too."""
    for make in MODELS.values():
        device = make()
        if match(Listing([device.readable], [device.writable]), [profile]):
            return device
    raise MidiError(f"there is no emulator for the device of {profile.id}")


@contextmanager
def plugged_in(device: Device, unit: int = 0) -> Iterator[Device]:
    # The process id keeps this device apart from another daemon's, which has a claim of its own.
    name = f"{device.name}:{device.readable} {os.getpid()}:{unit}"
    cable = _cables[name] = _Cable(device)
    device.power_on()
    device.emit = cable.emit
    _plug_stamps[name] += 1
    try:
        yield device
    finally:
        cable.live = False
        del _cables[name]


class VirtualMidi:
    """The `Midi` whose devices are the emulators that are plugged in."""

    name = identity = __name__

    def listing(self) -> Listing:
        return Listing(list(_cables), list(_cables))

    def open(self, source: Port, sink: Port | None, receive: Receiver) -> Sender:
        if not (cable := _cables.get(source.name)):
            raise MidiError(f"{self.name}: unknown port {source.name!r}")
        cable.readers.append(receive)
        return cable.send

    def plug_stamp(self, port: Port) -> int | None:
        return _plug_stamps.get(port.name)

    def close(self) -> None:
        pass
