"""The daemon's physical devices, and what it remembers of those that it has released or yielded."""

from cuelight import paths
from cuelight.daemon.hub import Hub
from cuelight.daemon.storage.spares import Spares
from cuelight.daemon.system import DaemonSystem
from cuelight.devices.notes import read_notes, write_notes, yielded_in
from scenes.events import Lent
from surface.midi.devices import Devices
from surface.midi.pipe import Start

RELEASED = "The devices are released; `cuelight reclaim` takes them back"


class DeviceService:
    def __init__(self, hub: Hub, system: DaemonSystem, start: Start, spares: Spares) -> None:
        self._hub, self._devices = hub, Devices(hub, "midi", system.make_finder, start)
        self._devices.notes, self._devices.on_notes = read_notes(), self._notes_changed
        self._release_file, self._spares = paths.release_file(), spares
        self._lent: tuple[bool, list[str]] = False, []
        self.use = self._devices.use
        self.follow_release()

    @property
    def is_released(self) -> bool:
        return self._devices.is_released

    @property
    def yielded(self) -> list[str]:
        return yielded_in(self._devices.notes)

    @property
    def problems(self) -> list[str]:
        return [RELEASED] if self.is_released else self._devices.problems

    async def run(self) -> None:
        await self._devices.run()

    def reclaim(self) -> None:
        self._release_file.unlink(missing_ok=True)
        self._spares.forget(self._release_file)
        self._devices.reclaim()
        self._notes_changed()

    def write_notes_again(self) -> None:
        if self._devices.notes:
            write_notes(self._devices.notes)

    def _notes_changed(self) -> None:
        self.follow_release()
        write_notes(self._devices.notes)

    def follow_release(self) -> None:
        is_released = self._spares.has(self._release_file)
        if (is_released, self.yielded) != self._lent:
            self._lent = is_released, self.yielded
            self._hub.apply(Lent(any(self._lent)))
        self._devices.want(not is_released)
