"""The app-server that plain `codex` terminals share, which the daemon follows if there is one."""

from collections.abc import Awaitable, Callable
from functools import partial

from hooks.codex.adapter import home
from hooks.codex.server.feed import follow_server

SOCKET = "app-server-control/app-server-control.sock"
ALLOWANCE = 3  # A reply can list a whole chat. Any larger one would hold up the daemon's loop.


def feed() -> Callable[..., Awaitable[None]]:
    return partial(follow_server, home() / SOCKET, ALLOWANCE)
