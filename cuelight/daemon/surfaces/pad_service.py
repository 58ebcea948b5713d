"""Keeps the browser pad's listeners as they are wanted. The web libraries load only then."""

import importlib
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import anyio
import anyio.to_thread
from anyio.abc import TaskGroup
from msgspec.structs import replace

from cuelight import paths
from cuelight.daemon.configuration import Configuration
from cuelight.daemon.hub import Hub, start_contained
from cuelight.errors import UserError
from cuelight.protocol import replies, wire
from cuelight.settings import Web
from scenes.events import PhoneOnCall
from surface.errors import CannotListen
from surface.web.access import Access, PairedDevice
from surface.web.addresses import lan_addresses

if TYPE_CHECKING:
    from surface.web.app import WebPad
    from surface.web.listener import Site

log = logging.getLogger("cuelight")

BEATS_PER_LOOK = 10  # A port can come free, and an address can come or go.


@dataclass(frozen=True)
class PadFlags:
    """What the command line has asked for, whatever the settings say."""

    web: bool = False
    lan: bool = False
    address: str | None = None


@dataclass
class _Served:
    settings: Web
    site: "Site"
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    ended: anyio.Event = field(default_factory=anyio.Event)


class PadService:
    """Its dictionaries are keyed by whether the listener is the LAN's."""

    def __init__(
        self,
        hub: Hub,
        configuration: Configuration,
        flags: PadFlags,
        tasks: TaskGroup,
        restore: Callable[[], None],
    ) -> None:
        self._restore = restore
        self.troubles: dict[bool, wire.Trouble] = {}
        self.phone_on_call = False
        self._hub, self._configuration, self._flags, self._tasks = hub, configuration, flags, tasks
        self._served: dict[bool, _Served] = {}
        self._loopback_is_wanted = flags.web
        self._pad: WebPad | None = None
        self._adjusting = anyio.Lock()

    def url(self, lan: bool) -> str:
        return self._served[lan].site.url if lan in self._served else ""

    def link(self) -> str:
        """Where a notification sends its reader."""
        return self.url(lan=True) or self.url(lan=False)

    async def run(self) -> None:
        while True:
            for _ in range(BEATS_PER_LOOK):
                await self._hub.beat()
            await self.adjust()

    async def adjust(self) -> None:
        async with self._adjusting:
            self._loopback_is_wanted = self._loopback_is_wanted or bool(self._wanted(True) or _paired())
            for lan, served in list(self._served.items()):
                if served.settings != self._wanted(lan) or (lan and _has_lost_its_address(served)):
                    del self._served[lan]
                    served.scope.cancel()
                    await served.ended.wait()
            for lan in False, True:
                if (wanted := self._wanted(lan)) and lan not in self._served:
                    await self._open(lan, wanted)
                if not wanted or lan in self._served:
                    self.troubles.pop(lan, None)
            self.look_for_a_phone()

    def asked(self, lan: bool, reply: Callable[[replies.Reply], None]) -> None:
        """The agent socket can open the loopback listener. Only a flag or the settings open the LAN's."""

        async def answer() -> None:
            self._loopback_is_wanted |= not lan
            await self._configuration.refresh()
            await self.adjust()
            if served := self._served.get(lan):
                reply(wire.Ok(served.site.url, served.site.fingerprint))
            elif trouble := self.troubles.get(lan):
                reply(wire.Error(trouble.line))
            else:
                reply(wire.Error("this daemon is not on the LAN; `cuelight pad --lan` turns that on"))

        start_contained(self._tasks, answer)

    def _wanted(self, lan: bool) -> Web | None:
        """The settings that this listener depends on, if it is to run."""
        web = self._configuration.settings.web
        if not lan:
            return Web(web.port) if self._loopback_is_wanted else None
        if web.lan or self._flags.lan:
            return replace(web, lan=True, address=self._flags.address or web.address)
        return None

    async def _open(self, lan: bool, web: Web) -> None:
        await anyio.to_thread.run_sync(importlib.import_module, "surface.web.listener")
        from surface.web import listener
        from surface.web.app import WebPad

        async def serve(pad: WebPad, served: _Served) -> None:
            try:
                with served.scope:
                    await listener.serve(pad, served.site)
            finally:
                served.ended.set()

        try:
            access = Access(paths.pad_folder(), self._restore)
            if lan:
                site = await anyio.to_thread.run_sync(
                    listener.on_lan, web.address, web.port, web.certificate, web.key, access.folder
                )
            else:
                site = listener.on_loopback(web.port, access.folder)
        except (CannotListen, UserError, OSError) as error:
            fix = error.fix if isinstance(error, CannotListen) else "mend that folder"
            trouble = wire.Trouble("phone pad" if lan else "browser pad", str(error), fix)
            if trouble != self.troubles.get(lan):
                log.warning("%s", trouble.line)
            self.troubles[lan] = trouble
            return
        self._pad = self._pad or WebPad(self._hub, access, self.look_for_a_phone)
        self._served[lan] = _Served(web, site)
        start_contained(self._tasks, serve, self._pad, self._served[lan])
        command = "cuelight pad --lan" if lan else "cuelight pad"
        log.info("The browser pad is at %s; get in with `%s`", site.url, command)
        if lan:
            log.info("The LAN certificate's SHA-256 fingerprint is %s", site.fingerprint)

    def look_for_a_phone(self) -> None:
        url = self.url(lan=True)
        can_be_called = bool(url and self._configuration.settings.notifications.urls)
        on_call = can_be_called and any(device.is_a_phone_for(url) for device in _paired())
        if on_call != self.phone_on_call:
            self.phone_on_call = on_call
            self._hub.apply(PhoneOnCall(on_call))


def _paired() -> list[PairedDevice]:
    with suppress(OSError, UserError):
        if (paths.state_folder() / "pad").exists():
            return Access(paths.pad_folder()).devices()
    return []


def _has_lost_its_address(served: _Served) -> bool:
    """An address that we chose follows the machine to its next network. One that was named is waited for."""
    return not served.settings.address and served.site.address not in lan_addresses()
