"""The app-server that plain `codex` terminals share, which the daemon follows if there is one."""

from collections.abc import Awaitable, Callable

import anyio
import anyio.to_thread

from hooks.codex.adapter import home
from hooks.codex.server.feed import follow_server
from hooks.codex.server.terminals import SharedRows, terminals_in
from hooks.sessions.feed import Outlet

SOCKET = "app-server-control/app-server-control.sock"
ALLOWANCE = 3  # A reply can list a whole chat. Any larger one would hold up the daemon's loop.


async def follow(
    say: Outlet,
    succeed: Callable[[str, str], None],
    on_state: Callable[[str], None],
    beat: Callable[[], Awaitable[None]],
) -> None:
    rows = SharedRows(say, succeed)

    async def place(thread: str, folder: str, is_new: bool) -> None:
        terminals = await anyio.to_thread.run_sync(terminals_in, folder) if folder else []
        if len(terminals) > 1 and not is_new:  # Which is being typed in now says nothing about an older chat.
            terminals = [each._replace(was_typed_in=False) for each in terminals]
        rows.place(thread, terminals)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(follow_server, home() / SOCKET, ALLOWANCE, rows.hear, on_state, beat, place)
        while True:
            await beat()
            rows.look_for_closed()
