"""What every emulated device has: a picture, fingers, and a Device Inquiry reply."""

from collections.abc import Callable
from typing import NamedTuple

Place = tuple[int, int]  # x, y; line 0 is the row of buttons, and column 8 the Scene buttons
Address = tuple[int, int]  # status on channel 1, number

NOTE, CC = 0x90, 0xB0


class Led(NamedTuple):
    hue: str
    level: str = "bright"  # or medium, dim
    motion: str = "steady"  # or pulse, flash


# From 4 on, the palette runs through these in fours: pale, bright, medium, dim.
_HUES = "red orange yellow lime green spring jade teal cyan sky blue purple magenta pink".split()  # noqa: SIM905
_SINGLES = {
    1: Led("white", "dim"),
    2: Led("white", "medium"),
    3: Led("white"),
    81: Led("purple"),
    83: Led("amber", "dim"),
    93: Led("lilac"),
    96: Led("amber"),
    103: Led("lilac", "dim"),
    126: Led("amber", "medium"),
}


def palette(index: int, motion: str = "steady") -> Led | None:
    if index == 0:
        return None
    if 4 <= index < 60:
        return Led(_HUES[index // 4 - 1], ("bright", "bright", "medium", "dim")[index % 4], motion)
    return _SINGLES.get(index, Led(f"palette {index}"))._replace(motion=motion)


class Device:
    def __init__(self, name: str, readable: str, writable: str, identity: str) -> None:
        self.name, self.readable, self.writable = name, readable, writable
        self.identity = bytes.fromhex(identity)
        self.picture: dict[Place, Led] = {}
        self.received = 0
        self.emit: Callable[[bytes], None] = lambda message: None
        self.changed: Callable[[], None] = lambda: None
        self._places = {self.address((x, y)): (x, y) for x in range(9) for y in range(9) if (x, y) != (8, 0)}
        self.power_on()

    def address(self, place: Place) -> Address:
        raise NotImplementedError

    def power_on(self) -> None:
        self.picture = {}
        self.taken = False  # in a mode that its owner would have to undo

    @property
    def listens(self) -> bool:
        """Whether the addresses above are in force."""
        return True

    def receive(self, message: bytes) -> None:
        self.received += 1
        self.obey(message)

    def obey(self, message: bytes) -> None:
        if message[:2] == b"\xf0\x7e" and message[3:] == b"\x06\x01\xf7":
            if self.identity:
                self.emit(b"\xf0\x7e\x00\x06\x02" + self.identity + b"\xf7")
        elif message[0] == 0xF0:
            self._sysex(message[1:-1])
        elif len(message) == 3 and self.listens:
            kind, channel = message[0] & 0xF0, (message[0] & 0x0F) + 1
            if kind == 0x80:
                self._channel_message(NOTE, channel, message[1], 0)
            else:
                self._channel_message(kind, channel, message[1], message[2])
        self.changed()

    def press(self, place: Place, velocity: int = 127) -> None:
        status, number = self.address(place)
        if self.listens:
            self.emit(bytes([status, number, velocity if status == NOTE else 127]))

    def release(self, place: Place) -> None:
        if self.listens:
            self.emit(bytes([*self.address(place), 0]))

    def _sysex(self, data: bytes) -> None:
        pass

    def _channel_message(self, kind: int, channel: int, number: int, value: int) -> None:
        raise NotImplementedError

    def _light(self, address: Address, led: Led | None) -> None:
        if place := self._places.get(address):
            # A new dict each time, so that another thread can look at the picture.
            others = {at: lit for at, lit in self.picture.items() if at != place}
            self.picture = others | {place: led} if led else others
