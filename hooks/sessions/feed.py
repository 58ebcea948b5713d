"""Feeds: what an agent tells outside its hooks. Each runs unchanged in the daemon or in a launcher.

A file feed is looked at, and gives sightings. A lease carries those as they are, so their names and fields
are part of the socket protocol. A server feed is connected to, and gives news of many conversations.
"""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol

from hooks.routing.origin import Role
from scenes.messages import Message, News, Source


class Observed(Message, frozen=True):
    """What a process says that it is doing. Only its own kind of session reads more than the id."""

    status: dict[str, Any]

    @property
    def session_id(self) -> str:
        return str(self.status.get("sessionId"))


class Located(Message, frozen=True):
    """The agent that a launcher started, and the worker that has taken over its conversation."""

    terminal: Role
    worker: Role | None = None


Sighting = Observed | Located

Outlet = Callable[[str, News, Source], None]  # takes the id of the conversation


class ServerFeed(Protocol):
    async def run(
        self, outlet: Outlet, on_state: Callable[[str], None], pause: Callable[[], Awaitable[None]]
    ) -> None:
        """Connects again after each pause, for ever. The state is in words, for a person."""
