"""Keeps the project and branch of each row on this machine up to date.

A thread of its own does all the reading, so a slow disk delays no event, and an idle loop is not woken.
"""

import asyncio
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from threading import Event, Thread

from cuelight.checkout import POLL, read_checkout
from cuelight.daemon.hub import Hub
from scenes.events import Said
from scenes.messages import Checkout
from scenes.rows import Row
from surface.clock import now

Folders = tuple[str, str]  # where an agent started, and where it is


class Checkouts:
    def __init__(self, hub: Hub) -> None:
        self._hub, self._loop = hub, asyncio.get_running_loop()
        self._followed: dict[Row, Folders] = {}  # The thread reads it, so it is replaced whole.
        self._has_news = Event()
        self._context = copy_context()  # anyio finds the loop by it, and a thread's own is empty.
        hub.on_row.append(self._follow)
        Thread(target=self._watch, daemon=True).start()

    def _follow(self, row: Row) -> None:
        folders = row.clues.home, row.clues.directory or row.clues.home
        if row.clues.home and not row.conversation.host and self._followed.get(row) != folders:
            self._followed = {each: at for each, at in self._followed.items() if each.names} | {row: folders}
            self._has_news.set()

    def _watch(self) -> None:
        told: dict[Row, tuple[Folders, Checkout]] = {}
        due_at = now()
        with suppress(RuntimeError):  # The loop has closed.
            while True:
                self._has_news.wait(due_at - now())
                self._has_news.clear()
                if is_due := now() >= due_at:
                    due_at = now() + POLL
                followed = {row: folders for row, folders in self._followed.items() if row.names}
                told = {row: last for row, last in told.items() if last[0] == followed.get(row)}
                for row, folders in followed.items():
                    if is_due or row not in told:
                        before, told[row] = told.get(row), (folders, read_checkout(*folders))
                        if told[row] != before:
                            tell = partial(self._tell, row, told[row][1])
                            self._loop.call_soon_threadsafe(tell, context=self._context)

    def _tell(self, row: Row, checkout: Checkout) -> None:
        if row.names:
            self._hub.apply(Said(row.conversation, checkout))
