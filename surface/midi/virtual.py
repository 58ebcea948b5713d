"""The virtual back end: an emulator on mido ports in this process."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import mido
from mido.ports import BaseInput, BaseOutput

from surface.emulator.device import Device
from surface.emulator.families import MODELS
from surface.errors import MidiError
from surface.midi.match import Listing, match
from surface.midi.profile import Profile

BACKEND = __name__
plug_stamps: dict[str, int] = {}


class _Cable:
    """One plugging-in. As on ALSA, ports opened on an earlier one stay dead without an error."""

    def __init__(self, device: Device, name: str) -> None:
        self.device, self.name = device, name
        self.readers: list[Callable[[Any], None]] = []
        self.live = True

    def emit(self, data: bytes) -> None:
        for reader in self.readers if self.live else []:
            reader(mido.Message.from_bytes(data))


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
    cable = _Cable(device, f"{device.name}:{device.readable} {os.getpid()}:{unit}")
    device.power_on()
    device.emit = cable.emit
    _cables[cable.name] = cable
    plug_stamps[cable.name] = plug_stamps.get(cable.name, 0) + 1
    try:
        yield device
    finally:
        cable.live = False
        del _cables[cable.name]


# The rest is what mido asks of a back end.


def get_devices(**_: object) -> list[dict[str, object]]:
    return [{"name": name, "is_input": True, "is_output": True} for name in _cables]


def _cable(name: str) -> _Cable:
    if name not in _cables:
        raise OSError(f"unknown port {name!r}")
    return _cables[name]


class Input(BaseInput):  # type: ignore[misc]
    def _open(self, callback: Callable[[Any], None] | None = None, **_: object) -> None:
        self._cable, self._reader = _cable(self.name), callback or self._messages.append
        self._cable.readers.append(self._reader)

    def _close(self) -> None:
        self._cable.readers.remove(self._reader)


class Output(BaseOutput):  # type: ignore[misc]
    def _open(self, **_: object) -> None:
        self._cable = _cable(self.name)

    def _send(self, message: Any) -> None:
        if self._cable.live:
            self._cable.device.receive(bytes(message.bin()))
