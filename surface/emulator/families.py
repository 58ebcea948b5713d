"""One class for each protocol family, and the models that speak it."""

from collections.abc import Callable

from surface.emulator.device import CC, NOTE, Address, Device, Led, Place, palette

_NOVATION = bytes.fromhex("00 20 29 02")
_MOTIONS = {1: "steady", 2: "flash", 3: "pulse"}


class _Rgb(Device):
    model: int

    def address(self, place: Place) -> Address:
        x, y = place
        return CC if y == 0 or x == 8 else NOTE, 91 - 10 * y + x

    def _sysex(self, data: bytes) -> None:
        if data[:5] == _NOVATION + bytes([self.model]) and len(data) > 5:
            self._command(data[5], data[6:])

    def _command(self, command: int, arguments: bytes) -> None:
        raise NotImplementedError

    def _channel_message(self, kind: int, channel: int, number: int, value: int) -> None:
        if channel in _MOTIONS:
            self._light((kind, number), palette(value, _MOTIONS[channel]))

    def _say(self, *data: int) -> None:
        self.emit(b"\xf0" + _NOVATION + bytes([self.model, *data, 0xF7]))


class Mk3(_Rgb):
    """Mini MK3 and X. Their DAW port is the same way in for SysEx, so it has no emulation of its own."""

    SESSION, NOTES, PROGRAMMER = 0x00, 0x05, 0x7F

    def __init__(self, name: str, port: str, model: int, family: str) -> None:
        self.model = model
        super().__init__(name, f"{port} Out", f"{port} In", f"00 20 29 {family} 00 00 00 04 02 02")

    def power_on(self) -> None:
        super().power_on()
        self.layout, self.daw_mode = self.NOTES, False
        self.awake, self.feedback = True, b"\x01\x01"

    @property
    def listens(self) -> bool:
        return self.layout == self.PROGRAMMER

    def _select(self, layout: int) -> None:
        if layout != self.layout and (layout != self.SESSION or self.daw_mode):
            self.layout, self.picture = layout, {}

    def _command(self, command: int, arguments: bytes) -> None:
        if not arguments:
            self._read_back(command)
        elif command == 0x00:
            self._select(arguments[0])
        elif command == 0x0E:
            self.taken = bool(arguments[0])
            self._select(self.PROGRAMMER if self.taken else self.SESSION if self.daw_mode else self.NOTES)
        elif command == 0x10:
            self.daw_mode = bool(arguments[0])
            if self.layout == self.SESSION and not self.daw_mode:
                self._select(self.NOTES)
        elif command == 0x09:
            self.awake = bool(arguments[0])
            self.picture = self.picture if self.awake else {}
        elif command == 0x0A and len(arguments) == 2:
            self.feedback = arguments

    def _read_back(self, command: int) -> None:
        layout, awake, taken = (bytes([each]) for each in (self.layout, self.awake, self.taken))
        if reply := {0x00: layout, 0x09: awake, 0x0A: self.feedback, 0x0E: taken}.get(command):
            self._say(command, *reply)

    def _light(self, address: Address, led: Led | None) -> None:
        if self.awake and self.feedback[1]:
            super()._light(address, led)


class ProMk3(Mk3):
    NOTES, PROGRAMMER = 0x04, 0x11

    def _command(self, command: int, arguments: bytes) -> None:
        if not (self.daw_mode and (command, arguments) == (0x0E, b"\x01")):
            super()._command(command, arguments)

    def _read_back(self, command: int) -> None:
        if command == 0x00:
            self._say(0x00, self.layout, 0, 0)


class Pro2015(_Rgb):
    model = 0x10

    def power_on(self) -> None:
        super().power_on()
        self.standalone = False

    @property
    def listens(self) -> bool:
        return self.taken

    def choose_layout(self, layout: int) -> None:
        """Also what the Setup button does. Note is 0, and Programmer is 3."""
        if self.taken != (layout == 3):
            self.picture = {}
        self.taken = layout == 3
        self._say(0x2F, layout)

    def _command(self, command: int, arguments: bytes) -> None:
        if command == 0x21:
            self.standalone = arguments == b"\x01"
            if not self.standalone:
                self.taken, self.picture = False, {}
            self._say(0x2D, self.standalone)
        elif command == 0x2C and self.standalone and arguments:
            self.choose_layout(arguments[0])
        elif command in (0x0A, 0x23, 0x28) and self.taken:
            motion = {0x0A: "steady", 0x23: "flash", 0x28: "pulse"}[command]
            for number, colour in zip(arguments[::2], arguments[1::2], strict=False):
                for status in NOTE, CC:
                    self._light((status, number), palette(colour, motion))

    def _channel_message(self, kind: int, channel: int, number: int, value: int) -> None:
        if channel == 1:
            super()._channel_message(kind, channel, number, value)


class Mk2(_Rgb):
    model = 0x18

    def power_on(self) -> None:
        super().power_on()
        self.layout = 1  # User 1, as another program may leave it

    @property
    def listens(self) -> bool:
        return self.layout == 0

    def address(self, place: Place) -> Address:
        x, y = place
        return (CC, 104 + x) if y == 0 else (NOTE, 91 - 10 * y + x)

    def _command(self, command: int, arguments: bytes) -> None:
        if command == 0x22 and arguments:
            self.layout = arguments[0]
        elif command == 0x0E and arguments:
            for address in self._places:
                self._light(address, palette(arguments[0]))


class RedGreen(Device):
    """The original, the S, and the Mini MK1 and MK2."""

    def power_on(self) -> None:
        super().power_on()
        self.may_flash = False

    def address(self, place: Place) -> Address:
        x, y = place
        return (CC, 104 + x) if y == 0 else (NOTE, 16 * (y - 1) + x)

    def _channel_message(self, kind: int, channel: int, number: int, value: int) -> None:
        if (kind, channel) == (NOTE, 3):  # a bulk update: both data bytes are colours
            self._light((NOTE, 0), self._led(number))
            self._light((NOTE, 1), self._led(value))
        elif (kind, channel, number, value) == (CC, 1, 0, 0):
            self.power_on()
        elif (kind, channel, number, value) == (CC, 1, 0, 0x28):
            self.may_flash = True
        elif channel == 1:
            self._light((kind, number), self._led(value))

    def _led(self, velocity: int) -> Led | None:
        red, green = velocity & 3, velocity >> 4 & 3
        if not red and not green:
            return None
        hue = "red" if not green else "green" if not red else "yellow" if green > red else "amber"
        level = ("dim", "medium", "bright")[max(red, green) - 1]
        return Led(hue, level, "flash" if self.may_flash and velocity & 12 == 8 else "steady")


class ApcMini(Device):
    def power_on(self) -> None:
        super().power_on()
        self.pad_mode = 0  # Note is 1, and Drum is 2.

    @property
    def listens(self) -> bool:
        return self.pad_mode == 0

    def _sysex(self, data: bytes) -> None:
        if data[:-1] == bytes.fromhex("47 7F 4F 62 00 01"):
            self.pad_mode, self.picture = data[-1], self.picture if data[-1] == self.pad_mode else {}
            self.emit(b"\xf0" + data + b"\xf7")

    def address(self, place: Place) -> Address:
        x, y = place
        return NOTE, 100 + x if y == 0 else 111 + y if x == 8 else 64 - 8 * y + x

    def release(self, place: Place) -> None:
        self.emit(bytes([0x80, self.address(place)[1], 127]))

    def _channel_message(self, kind: int, channel: int, number: int, value: int) -> None:
        if number < 64:
            led = palette(value, "steady" if channel <= 7 else "pulse" if channel <= 11 else "flash")
            if led and channel <= 5:
                led = led._replace(level="dim" if channel <= 3 else "medium")
            self._light((kind, number), led)
        elif channel == 1:
            single = Led("red" if number < 112 else "green", motion="flash" if value == 2 else "steady")
            self._light((kind, number), single if value else None)


def _named(family: type[Device], name: str, identity: str, port: str = "") -> Callable[[], Device]:
    return lambda: family(name, port or name, port or name, identity)


MODELS: dict[str, Callable[[], Device]] = {
    "launchpad-mini-mk3": lambda: Mk3("Launchpad Mini MK3", "LPMiniMK3 MIDI", 0x0D, "13 01"),
    "launchpad-x": lambda: Mk3("Launchpad X", "LPX MIDI", 0x0C, "03 01"),
    "launchpad-pro-mk3": lambda: ProMk3("Launchpad Pro MK3", "LPProMK3 MIDI", 0x0E, "23 01"),
    "launchpad-pro-mk1": _named(
        Pro2015, "Launchpad Pro", "00 20 29 51 00 00 00 00 01 08 02", "Launchpad Pro Standalone Port"
    ),
    "launchpad-mk2": _named(Mk2, "Launchpad MK2", "00 20 29 69 00 00 00 00 01 07 01"),
    "launchpad-mini": _named(RedGreen, "Launchpad Mini", "00 20 29 36 00 00 00 00 00 03 02"),
    "launchpad-s": _named(RedGreen, "Launchpad S", "00 20 29 20 00 00 00 00 00 03 02"),
    "launchpad-original": _named(RedGreen, "Launchpad", ""),
    "apc-mini-mk2": _named(ApcMini, "APC mini mk2", "47 4F 00 19" + " 00" * 25, "APC mini mk2 Control"),
}
