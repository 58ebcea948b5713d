"""Music software at the same device, doing what the makers' own scripts are known to do."""

from surface.emulator.device import Device, Led, Place
from surface.emulator.families import ApcMini, Mk2, Mk3, Pro2015, RedGreen

_PLACES = [(x, y) for x in range(9) for y in range(9) if (x, y) != (8, 0)]


class OtherProgram:
    """What it sends is not counted in the device's `received`."""

    def __init__(self, device: Device) -> None:
        self._device = device

    def paint(self, places: list[Place] = _PLACES) -> dict[Place, Led]:
        """Lights clips in a colour that no control of ours has, where the device has one. Returns them."""
        for place in places:
            status, number = self._device.address(place)
            self._send(status, number, 0x1E if isinstance(self._device, RedGreen) else 41)
        return {place: led for place in places if (led := self._device.picture.get(place))}

    def take(self) -> None:
        """Selects its own layout. A red and green model has only one, so that is reset."""
        match self._device:
            case Mk3():
                self.command(0x10, 1)
                self.command(0x00, 0)
            case Pro2015():
                self.command(0x21, 0)
            case Mk2():
                self.command(0x22, 1)
            case ApcMini():
                self._send(*bytes.fromhex("F0 47 7F 4F 62 00 01 02 F7"))
            case _:
                self._send(0xB0, 0, 0)

    def command(self, *data: int) -> None:
        """Sends Novation's SysEx for this model."""
        assert isinstance(self._device, Mk3 | Pro2015 | Mk2)
        self._send(0xF0, 0x00, 0x20, 0x29, 0x02, self._device.model, *data, 0xF7)

    def _send(self, *message: int) -> None:
        self._device.obey(bytes(message))
