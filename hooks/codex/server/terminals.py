"""The terminals on the shared server, each of which should have one row.

The server does not say whose a chat is. It also keeps one for a minute after `/new`, `/clear` or `/quit` has
left it. So we look at Codex's processes, and where those leave any doubt a chat keeps a row of its own.
"""

import os
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import psutil

from hooks.codex.adapter import home
from hooks.codex.arguments import read_arguments
from hooks.processes import is_alive, is_named, tty_of
from hooks.sessions.feed import Outlet
from hooks.sessions.latest import Latest
from scenes.messages import End, News, Source
from scenes.model import BUSY

TYPED_WITHIN = 10.0  # Linux notes a terminal's input only every 8 s.


class Terminal(NamedTuple):
    process: psutil.Process
    was_typed_in: bool


@dataclass
class _Chat:
    terminal: psutil.Process | None = None
    latest: Latest[News] = field(default_factory=Latest)
    source: Source | None = None  # None until its first news
    has_row: bool = False

    @property
    def is_busy(self) -> bool:
        return bool(self.latest.asks) or self.latest.report.state in BUSY


class SharedRows:
    """A chat takes over the row of one that its terminal has left at rest. A busy one always has a row."""

    def __init__(self, say: Outlet, succeed: Callable[[str, str], None]) -> None:
        self._say, self._succeed = say, succeed
        self._chats: dict[str, _Chat] = {}

    def place(self, thread: str, terminals: Collection[Terminal]) -> None:
        """Before a chat's first news, with the terminals in its folder."""
        taken = {chat.terminal for chat in self._chats.values()}
        new = [each for each in terminals if each.process not in taken]
        typed_in = [each for each in new or terminals if each.was_typed_in]
        # One that has no chat may be waiting at a dialog, while its user begins a chat in another.
        likely = typed_in if any(each.was_typed_in for each in terminals) else new
        self._chats.setdefault(thread, _Chat(likely[0].process if len(likely) == 1 else None))

    def hear(self, thread: str, news: News, source: Source) -> None:
        if not (chat := self._chats.get(thread)):
            self._say(thread, news, source)
            return
        is_new, chat.source = chat.source is None, source
        chat.latest.note(news)
        if chat.has_row:
            self._say(thread, news, source)
        if isinstance(news, End):
            del self._chats[thread]
        elif not chat.has_row and (is_new or chat.is_busy):
            self._show(thread, chat, source)

    def look_for_closed(self) -> None:
        """A turn goes on without its terminal, and then its result is still to be shown."""
        for thread, chat in self._chats.items():
            if chat.terminal and chat.source and not is_alive(chat.terminal):
                chat.terminal = None
                if chat.has_row and not chat.is_busy:
                    chat.has_row = False
                    self._say(thread, End(), chat.source)

    def _show(self, thread: str, chat: _Chat, source: Source) -> None:
        for earlier, other in self._chats.items():
            if chat.terminal and other.terminal == chat.terminal and other.has_row and not other.is_busy:
                other.has_row = False
                self._succeed(earlier, thread)
                break
        chat.has_row = True
        for news in chat.latest:
            self._say(thread, news, source)


def terminals_in(folder: str) -> list[Terminal]:
    """It looks at every process, so it is for a thread."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if is_named(process, "codex") and (tty := tty_of(process)) and _works_in(process, folder):
                found.append(Terminal(process, abs(time.time() - os.stat(tty).st_atime) < TYPED_WITHIN))
    return found


def _works_in(process: psutil.Process, folder: str) -> bool:
    reading, its_home = read_arguments(process.cmdline()[1:]), process.environ().get("CODEX_HOME")
    return (
        reading.shares_server
        and Path(its_home or Path.home() / ".codex") == home()
        and os.path.samefile(os.path.join(process.cwd(), reading.directory), folder)
    )
