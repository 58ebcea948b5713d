"""Follows Codex's shared app-server whenever there is one. It never starts it."""

import importlib
import logging
import time
from pathlib import Path

import anyio.to_thread

from cuelight import __version__
from cuelight.daemon.conversations import Conversations
from cuelight.daemon.hub import Hub, contained
from scenes.events import Said, Watched
from scenes.messages import End, News, Receipt, Source, Withdraw
from scenes.model import AgentId

log = logging.getLogger("cuelight")


class SharedCodex:
    def __init__(self, hub: Hub, conversations: Conversations, socket: Path) -> None:
        self.state = "off"
        self._hub, self._conversations, self._socket = hub, conversations, socket
        self._attached = anyio.CancelScope()

    def switch(self, on: bool) -> None:
        if not on:
            self.state = "off"
            self._attached.cancel()
        elif self.state == "off":
            self.state = "no server"

    async def run(self) -> None:
        while True:
            if self.state != "off":
                with contained("Following Codex"), anyio.CancelScope() as self._attached:
                    if self._socket.exists():
                        await self._attach()
                    else:
                        self.state = "no server"
            await self._hub.beat()

    async def _attach(self) -> None:
        # Loaded late: a daemon that never meets a server is spared the WebSocket library.
        await anyio.to_thread.run_sync(importlib.import_module, "hooks.codex.server_client")
        from hooks.codex.rpc import Broken, connect
        from hooks.codex.server_client import HEAD_START, ServerClient

        if abs(time.time() - self._socket.lstat().st_mtime) < HEAD_START:
            return
        try:
            async with connect(self._socket, __version__) as rpc:
                self._note("connected")
                await ServerClient(rpc, self._say).run()
        except Broken as error:
            self._note(f"not connected: {error}")

    def _say(self, thread: str, news: News, source: Source) -> None:
        agent = AgentId("", "codex", thread)
        row = self._hub.board.rows.find(agent)
        if row and row.lease:  # it has been resumed under a launcher
            return
        self._hub.apply(Said(agent, news, source))
        if not isinstance(news, End | Withdraw | Receipt) and self._hub.board.rows.find(agent):
            self._conversations.cover(agent)
            self._hub.apply(Watched(agent))

    def _note(self, state: str) -> None:
        if self.state not in (state, "off"):
            self.state = state
            log.info("Codex's shared server: %s", state)
