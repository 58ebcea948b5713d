"""Feeds: what an agent tells outside its hooks. Each runs unchanged in the daemon or in a launcher."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol

from scenes.messages import Message, News, Source


class Observed(Message, frozen=True):
    """What an agent's files say of one session. A lease carries it, and only that agent's folder reads it."""

    status: dict[str, Any]
    session: str = ""


Outlet = Callable[[str, News, Source], None]  # It takes the id of the conversation.


class ServerFeed(Protocol):
    async def run(
        self, outlet: Outlet, on_state: Callable[[str], None], pause: Callable[[], Awaitable[None]]
    ) -> None:
        """Connects again after each pause, for ever. The state is in words, for a person."""
