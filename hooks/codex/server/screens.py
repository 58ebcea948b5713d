"""Which chat each terminal shows. The server does not say, so whoever gives the rows works it out."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Protocol

from scenes.messages import News, Source


class Sign(Enum):
    """What the server tells of a chat that bears on where it is shown."""

    FOUND = auto()  # It was loaded before we connected, and may have been left since.
    OPENED = auto()  # A client has started or resumed it.
    USED = auto()  # It has been given a prompt, or a terminal has marked it as read.


class Screens(Protocol):
    on_change: Callable[[], None]  # for a change that follows from no sign

    async def notice(self, thread: str, folder: str, sign: Sign) -> None:
        """The first sign comes before any news of that chat."""

    def shows(self, thread: str) -> bool | None:
        """None if that is in doubt."""

    def hear(self, thread: str, news: News, source: Source) -> None: ...
