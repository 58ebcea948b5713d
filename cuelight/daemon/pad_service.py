"""Starts the browser pad's listeners when they are wanted. The web libraries load only then."""

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING

import anyio
import anyio.to_thread
from anyio.abc import TaskGroup

from cuelight import paths, wire
from cuelight.daemon.hub import Hub, start_contained
from cuelight.errors import UserError
from cuelight.settings import Web
from surface.web.access import Access

if TYPE_CHECKING:
    from surface.web.app import WebPad


class PadService:
    def __init__(self, hub: Hub, settings: Web, tasks: TaskGroup) -> None:
        self.urls: dict[bool, str] = {}  # by whether it is the LAN's
        self._hub, self._settings, self._tasks = hub, settings, tasks
        self._pad: WebPad | None = None
        self._starting = anyio.Lock()

    async def start(self, lan: bool) -> None:
        await anyio.to_thread.run_sync(importlib.import_module, "surface.web.listener")
        from surface.web import listener
        from surface.web.app import WebPad

        async with self._starting:
            if lan in self.urls:
                return
            settings, access = self._settings, Access(paths.pad_folder())
            self._pad = self._pad or WebPad(self._hub, access)
            try:
                site = (
                    listener.on_lan(
                        settings.address, settings.port, settings.certificate, settings.key, access.folder
                    )
                    if lan
                    else listener.on_loopback(settings.port)
                )
            except listener.CannotListen as error:
                raise UserError(str(error)) from None
            start_contained(self._tasks, listener.serve, self._pad, site)
            self.urls[lan] = site.url

    def asked(self, lan: bool, reply: Callable[[wire.Reply], None]) -> None:
        """The agent socket can open the loopback listener, but never the LAN's."""

        async def answer() -> None:
            try:
                if lan and lan not in self.urls:
                    raise UserError("this daemon is not on the LAN; restart it as `cuelight daemon --lan`")
                await self.start(lan)
                reply(wire.Ok(self.urls[lan]))
            except (UserError, OSError) as error:
                reply(wire.Error(str(error)))

        start_contained(self._tasks, answer)
