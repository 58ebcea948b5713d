"""Follows the servers that agents share between their terminals, whenever there are any. It starts none."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial

import anyio
import psutil

from cuelight.daemon.changes.lookout import Lookout
from cuelight.daemon.changes.watches import Watches
from cuelight.daemon.hub import Hub
from cuelight.daemon.routers import Routers
from hooks.adapter import Adapter
from hooks.sessions.feed import Locator
from hooks.signs import Signs
from scenes.events import Said, Watched
from scenes.messages import End, News, Receipt, Source, Withdraw
from scenes.model import AgentId

log = logging.getLogger("cuelight")

OFF, NO_SERVER = "off", "no server"


class SharedFeed:
    def __init__(self, hub: Hub, routers: Routers, adapter: Adapter, watches: Watches) -> None:
        self.state = OFF
        self._hub, self._routers, self._adapter = hub, routers, adapter
        self._follow = adapter.module("shared_server").follow
        self._following = anyio.CancelScope()
        self._locate: Locator = lambda session: None
        self._watches, self._lookouts = watches, list[Lookout]()

    def process_showing(self, name: AgentId) -> psutil.Process | None:
        is_ours = (name.host, name.kind) == ("", self._adapter.kind) and self.state != OFF
        return self._locate(name.session) if is_ours else None

    def switch(self, on: bool) -> None:
        if not on:
            self.state = OFF
            self._following.cancel()
        elif self.state == OFF:
            self.state = NO_SERVER

    async def run(self) -> None:
        while True:
            self._stir()
            self._lookouts.clear()
            if self.state != OFF:
                with anyio.CancelScope() as self._following:
                    await self._follow(self._say, self._succeed, self._note, self._keep, self._on_signs)
            await self._hub.beat()

    def _on_signs(self, signs: Callable[[], Signs | None]) -> Callable[[], Awaitable[None]]:
        """Returns a beat that rests while there are none, and the server says nothing."""
        self._lookouts.append(lookout := Lookout(self._watches, signs))
        return partial(lookout.wait, self._hub.beat)

    def _stir(self) -> None:
        for lookout in self._lookouts:
            lookout.stir()

    def _keep(self, locate: Locator) -> None:
        self._locate = locate

    def _say(self, session: str, news: News, source: Source) -> None:
        self._stir()
        name = AgentId("", self._adapter.kind, session)
        row = self._hub.board.rows.find(name)
        if row and row.lease:  # It has been resumed under a launcher.
            return
        self._hub.apply(Said(name, news, source))
        if not isinstance(news, End | Withdraw | Receipt) and self._hub.board.rows.find(name):
            self._routers.of(name.kind).conversations.cover(name)
            self._hub.apply(Watched(name))

    def _succeed(self, earlier: str, session: str) -> None:
        before, name = (AgentId("", self._adapter.kind, each) for each in (earlier, session))
        if (row := self._hub.board.rows.find(before)) and not row.lease:
            self._routers.of(name.kind).conversations.succeed(before, name)

    def _note(self, state: str) -> None:
        if self.state not in (state, OFF):
            self.state = state
            self._stir()
            log.info("%s's shared server: %s", self._adapter.title, state)
