"""Feeds: what an agent tells outside its hooks. Each runs unchanged in the daemon or in a launcher."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from scenes.messages import Message, News, Source

if TYPE_CHECKING:
    import psutil


class Observed(Message, frozen=True):
    """What an agent's files say of one session. A lease carries it, and only that agent's folder reads it."""

    status: dict[str, Any]
    session: str = ""


Outlet = Callable[[str, News, Source], None]  # It takes the id of the conversation.
Locator = Callable[[str], "psutil.Process | None"]  # the process that is certain to show a conversation
