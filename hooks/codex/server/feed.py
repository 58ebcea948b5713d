"""The feed of one app-server, be it the shared one or a launcher's own."""

import importlib
import time
from collections.abc import Awaitable, Callable
from math import inf
from pathlib import Path

import anyio.to_thread

from hooks.codex.server.screens import Screens

CONNECTED, NO_SERVER, NOT_CONNECTED = "connected", "no server", "not connected"

# A server takes its name from the first client to greet it, and that should be Codex's own terminal.
HEAD_START = 1.0


async def follow_server(
    socket: Path,
    allowance: int,
    screens: Screens,
    on_state: Callable[[str], None],
    pause: Callable[[], Awaitable[None]],
    since: float = inf,
) -> None:
    """Connects again after each pause, for ever.

    `allowance` is that of the cutter, for each frame. `ServerClient` explains `since`.
    """
    told = None
    while True:
        if not socket.exists():
            on_state(NO_SERVER)
        elif abs(time.time() - (started := socket.lstat().st_mtime)) < HEAD_START:
            since = min(since, started)
        else:
            # These load late, so that a daemon that never meets a server is spared the WebSocket library.
            await anyio.to_thread.run_sync(importlib.import_module, "hooks.codex.server.client")
            from hooks.codex.server import client, items, rpc

            told = told or items.Told()
            try:
                async with rpc.connect(socket, allowance) as connection:
                    on_state(CONNECTED)
                    await client.ServerClient(connection, screens, told, since).run()
            except rpc.Broken as error:
                since = time.time()
                on_state(f"{NOT_CONNECTED}: {error}")
        await pause()
