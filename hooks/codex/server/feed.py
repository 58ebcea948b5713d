"""The feed of one app-server, be it the shared one or a launcher's own."""

import importlib
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

import anyio.to_thread

from hooks.sessions.feed import Outlet

CONNECTED, NO_SERVER, NOT_CONNECTED = "connected", "no server", "not connected"

# A server takes its name from the first client to greet it, and that should be Codex's own terminal.
HEAD_START = 1.0


class AppServerFeed:
    def __init__(self, socket: Path, allowance: int) -> None:
        """`allowance` is that of the cutter, for each frame."""
        self._socket, self._allowance = socket, allowance

    async def run(
        self, outlet: Outlet, on_state: Callable[[str], None], pause: Callable[[], Awaitable[None]]
    ) -> None:
        while True:
            if not self._socket.exists():
                on_state(NO_SERVER)
            elif abs(time.time() - self._socket.lstat().st_mtime) >= HEAD_START:
                await self._follow(outlet, on_state)
            await pause()

    async def _follow(self, outlet: Outlet, on_state: Callable[[str], None]) -> None:
        # Loaded late: a daemon that never meets a server is spared the WebSocket library.
        await anyio.to_thread.run_sync(importlib.import_module, "hooks.codex.server.client")
        from hooks.codex.server.client import ServerClient
        from hooks.codex.server.rpc import Broken, connect

        try:
            async with connect(self._socket, self._allowance) as rpc:
                on_state(CONNECTED)
                await ServerClient(rpc, outlet).run()
        except Broken as error:
            on_state(f"{NOT_CONNECTED}: {error}")
