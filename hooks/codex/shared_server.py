"""The app-server that plain `codex` terminals share, which the daemon follows if there is one."""

from collections.abc import Awaitable, Callable

import anyio
import anyio.to_thread

from hooks.codex.adapter import home
from hooks.codex.server.feed import follow_server
from hooks.codex.server.terminals import SharedRows, Terminal, terminals_in
from hooks.sessions.feed import Locator, Outlet
from hooks.signs import Signs

SOCKET = "app-server-control/app-server-control.sock"
ALLOWANCE = 3  # A reply can list a whole chat. Any larger one would hold up the daemon's loop.


async def follow(
    say: Outlet,
    succeed: Callable[[str, str], None],
    on_state: Callable[[str], None],
    on_locator: Callable[[Locator], None],
    on_signs: Callable[[Callable[[], Signs | None]], Callable[[], Awaitable[None]]],
) -> None:
    async def look(folder: str) -> list[Terminal]:
        return await anyio.to_thread.run_sync(terminals_in, folder) if folder else []

    def signs_of_server() -> Signs | None:
        """Nothing would show that one which is there has begun to answer."""
        return None if socket.exists() else Signs.in_files(socket)

    rows, socket = SharedRows(say, succeed, look), home() / SOCKET
    beat = on_signs(rows.signs)
    on_locator(rows.terminal_showing)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(follow_server, socket, ALLOWANCE, rows, on_state, on_signs(signs_of_server))
        while True:
            await beat()
            rows.look_for_closed()
