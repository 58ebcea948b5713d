"""Lights to bytes and bytes to touches, for one profile."""

from enum import Enum, auto
from typing import NamedTuple

from scenes.frame import Colour, Control, Light
from surface.midi.profile import Address, Profile, to_bytes

INQUIRY = bytes.fromhex("F0 7E 7F 06 01 F7")

_TYPES = {0x80: "note", 0x90: "note", 0xB0: "cc"}


class Force(Enum):
    RELEASE = auto()
    BRUSH = auto()  # A brush is no press, but counts as a finger.
    PRESS = auto()


class Touch(NamedTuple):
    control: Control
    force: Force


def identity_in(message: bytes) -> bytes | None:
    """What follows the header of a Device Inquiry reply."""
    return message[5:] if message[:2] == b"\xf0\x7e" and message[3:5] == b"\x06\x02" else None


class Codec:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._controls = {address: control for control, address in profile.addresses.items()}

    def encode(self, control: Control, light: Light) -> bytes:
        bank = self._profile.bank(control)
        bright, dim, pulsing = self._profile.palette[light.colour]
        if light.colour is Colour.OFF:
            template, colour = bank.off, bright
        elif light.dim and bank.dim:
            template, colour = bank.dim, bright
        elif light.pulse:
            template, colour = bank.pulse, dim if light.dim else pulsing
        else:
            template, colour = bank.steady, dim if light.dim else bright
        return to_bytes(template or bank.steady, self._profile.addresses[control].number, colour)

    def decode(self, message: bytes) -> Touch | None:
        if len(message) != 3 or max(message[1:]) > 127:
            return None
        status, number, velocity = message
        control = self._controls.get(Address(_TYPES.get(status & 0xF0, ""), (status & 0x0F) + 1, number))
        if control is None:
            return None
        if velocity == 0 or status & 0xF0 == 0x80:
            return Touch(control, Force.RELEASE)
        return Touch(control, Force.PRESS if velocity >= self._profile.spec.min_velocity else Force.BRUSH)
