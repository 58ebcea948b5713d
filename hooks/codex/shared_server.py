"""The app-server that plain `codex` terminals share, which the daemon follows if there is one."""

from collections.abc import Awaitable, Callable

import anyio
import anyio.to_thread

from hooks.codex.adapter import home
from hooks.codex.server.feed import follow_server
from hooks.codex.server.terminals import SharedRows, Terminal, terminals_in
from hooks.sessions.feed import Locator, Outlet

SOCKET = "app-server-control/app-server-control.sock"
ALLOWANCE = 3  # A reply can list a whole chat. Any larger one would hold up the daemon's loop.


async def follow(
    say: Outlet,
    succeed: Callable[[str, str], None],
    on_state: Callable[[str], None],
    on_locator: Callable[[Locator], None],
    beat: Callable[[], Awaitable[None]],
) -> None:
    async def look(folder: str) -> list[Terminal]:
        return await anyio.to_thread.run_sync(terminals_in, folder) if folder else []

    rows = SharedRows(say, succeed, look)
    on_locator(rows.terminal_showing)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(follow_server, home() / SOCKET, ALLOWANCE, rows, on_state, beat)
        while True:
            await beat()
            rows.look_for_closed()
