"""The terminals on the shared server, each of which should have one row.

The server does not say whose a chat is. It also keeps one for a minute after `/new`, `/clear` or `/quit` has
left it. So we look at Codex's processes, and where those leave any doubt a chat keeps a row of its own.
"""

import os
import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import psutil

from hooks.codex.adapter import home
from hooks.codex.arguments import read_arguments
from hooks.codex.server.screens import Sign
from hooks.processes import is_alive, is_named, tty_of
from hooks.sessions.feed import Outlet
from hooks.sessions.latest import Latest
from hooks.signs import Signs
from scenes.messages import End, News, Report, Source, Withdraw

TYPED_WITHIN = 10.0  # Linux notes a terminal's input only every 8 s.


class Terminal(NamedTuple):
    process: psutil.Process
    was_typed_in: bool
    tty: str = ""


Look = Callable[[str], Awaitable[list[Terminal]]]  # for the terminals in a folder


@dataclass
class _Chat:
    terminal: psutil.Process | None = None
    tty: str = ""
    latest: Latest[News] = field(default_factory=Latest)
    source: Source | None = None  # None until its first news
    has_row: bool = False
    is_shown: bool | None = None

    @property
    def is_busy(self) -> bool:
        return self.latest.is_busy


class SharedRows:
    """A chat takes over the row of one that its terminal has left at rest. A busy one always has a row."""

    def __init__(self, say: Outlet, succeed: Callable[[str, str], None], look: Look) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self._say, self._succeed, self._look = say, succeed, look
        self._chats: dict[str, _Chat] = {}

    async def notice(self, thread: str, folder: str, sign: Sign) -> None:
        self.place(thread, await self._look(folder), sign)

    def place(self, thread: str, terminals: Collection[Terminal], sign: Sign) -> None:
        """`terminals` are those in the chat's folder."""
        chat = self._chats.setdefault(thread, _Chat())
        likely = [chat.terminal] if sign is Sign.USED and chat.terminal else self._likely(terminals, sign)
        # A terminal may have left its chat for this one, or since before we came, this one for another.
        suspects = likely or [each.process for each in terminals if sign is Sign.FOUND]
        others = [each for each in self._chats.values() if each.terminal in suspects and each is not chat]
        is_certain = len(likely) == 1 and not (sign is Sign.FOUND and others)
        for other in others:
            other.is_shown = False if is_certain else other.is_shown and None
        if len(likely) == 1:
            chat.terminal, chat.is_shown = likely[0], is_certain or None
            chat.tty = next((each.tty for each in terminals if each.process == chat.terminal), chat.tty)
        if is_certain and chat.source and not chat.has_row:
            chat.latest.forget(Report)  # Its last result is no news.
            self._show(thread, chat, chat.source)

    def _likely(self, terminals: Collection[Terminal], sign: Sign) -> list[psutil.Process]:
        if sign is Sign.FOUND and len(terminals) > 1:  # Which is in use now says nothing of an older chat.
            terminals = [each._replace(was_typed_in=False) for each in terminals]
        taken = {chat.terminal for chat in self._chats.values()}
        new = [each for each in terminals if each.process not in taken]
        typed_in = [each for each in new or terminals if each.was_typed_in]
        # One that has no chat may be waiting at a dialog, while its user begins a chat in another.
        likely = typed_in if any(each.was_typed_in for each in terminals) else new
        return [each.process for each in likely]

    def shows(self, thread: str) -> bool | None:
        chat = self._chats.get(thread, _Chat())
        return False if chat.terminal and not is_alive(chat.terminal) else chat.is_shown

    def terminal_showing(self, thread: str) -> psutil.Process | None:
        return self._chats[thread].terminal if self.shows(thread) else None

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

    def signs(self) -> Signs:
        return Signs(pids=frozenset(chat.terminal.pid for chat in self._chats.values() if chat.terminal))

    def look_for_closed(self) -> None:
        """A turn goes on without its terminal, and then its result is still to be shown."""
        for thread, chat in self._chats.items():
            if chat.terminal and chat.source and not is_alive(chat.terminal):
                chat.terminal, chat.is_shown = None, False
                self.on_change()
                if chat.has_row and not chat.is_busy:
                    chat.has_row = False
                    was_closed = bool(chat.tty) and not os.path.exists(chat.tty)  # and not quit
                    self._say(thread, End(stay=was_closed), chat.source)

    def _show(self, thread: str, chat: _Chat, source: Source) -> None:
        for earlier, other in self._chats.items():
            if chat.terminal and other.terminal == chat.terminal and other.has_row and not other.is_busy:
                other.has_row = False
                for request_id in other.latest.asks:
                    self._say(earlier, Withdraw(request_id), source)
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
                found.append(Terminal(process, abs(time.time() - os.stat(tty).st_atime) < TYPED_WITHIN, tty))
    return found


def _works_in(process: psutil.Process, folder: str) -> bool:
    reading, its_home = read_arguments(process.cmdline()[1:]), process.environ().get("CODEX_HOME")
    return (
        reading.shares_server
        and Path(its_home or Path.home() / ".codex") == home()
        and os.path.samefile(os.path.join(process.cwd(), reading.directory), folder)
    )
