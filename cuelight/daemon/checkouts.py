"""Keeps the project and branch of each row on this machine up to date.

A thread of its own does all the reading, so a slow disk delays no event. It sleeps until a file changes.
"""

import asyncio
from contextlib import closing, suppress
from contextvars import copy_context
from functools import partial
from itertools import count
from threading import Event, Thread

from cuelight.checkout import POLL, files_behind, read_checkout
from cuelight.daemon.changes.lookout import LONGEST_REST
from cuelight.daemon.changes.watches import Watch, Watches
from cuelight.daemon.hub import Hub
from hooks.signs import Signs
from scenes.events import Said
from scenes.messages import Checkout
from scenes.rows import Row
from surface.clock import BEAT

BEATS_PER_LOOK = round(POLL / BEAT)

Folders = tuple[str, str]  # where an agent started, and where it is


class Checkouts:
    def __init__(self, hub: Hub) -> None:
        self._hub, self._loop = hub, asyncio.get_running_loop()
        self._followed: dict[Row, Folders] = {}  # The thread reads it, so it is replaced whole.
        self._has_news, self._is_closed = Event(), False
        self._watches = Watches()  # They are the thread's, since setting one also touches the disk.
        self._read: dict[Folders, tuple[Watch, Checkout]] = {}  # The thread replaces it whole.
        self._reads_all = False
        self._context = copy_context()  # anyio finds the loop by it, and a thread's own is empty.
        hub.on_row.append(self._follow)
        Thread(target=self._watch, daemon=True).start()

    async def run(self) -> None:
        for beats in count(1):
            await self._hub.beat()
            if self._read and beats % BEATS_PER_LOOK == 0:
                self._reads_all |= beats % LONGEST_REST == 0
                is_blind = any(watch.has_fired for watch, _ in self._read.values())
                if self._reads_all or is_blind or self._watches.has_news():
                    self._has_news.set()

    def close(self) -> None:
        self._is_closed = True
        self._has_news.set()

    def _follow(self, row: Row) -> None:
        folders = row.clues.home, row.clues.directory or row.clues.home
        if row.clues.home and not row.conversation.host and self._followed.get(row) != folders:
            self._followed = {each: at for each, at in self._followed.items() if each.names} | {row: folders}
            self._has_news.set()

    def _watch(self) -> None:
        told: dict[Row, tuple[Folders, Checkout]] = {}
        with suppress(RuntimeError), closing(self._watches):  # The error says that the loop has closed.
            while self._has_news.wait() and not self._is_closed:
                self._has_news.clear()
                followed = {row: folders for row, folders in self._followed.items() if row.names}
                self._read_again(set(followed.values()))
                before, told = told, {row: (at, self._read[at][1]) for row, at in followed.items()}
                for row, (folders, checkout) in told.items():
                    if (folders, checkout) != before.get(row):
                        tell = partial(self._tell, row, checkout)
                        self._loop.call_soon_threadsafe(tell, context=self._context)

    def _read_again(self, wanted: set[Folders]) -> None:
        self._watches.collect()
        reads_all, self._reads_all = self._reads_all, False
        for folders, (watch, _) in self._read.items():
            if reads_all or folders not in wanted:
                self._watches.fire(watch)
        read = {folders: last for folders, last in self._read.items() if not last[0].has_fired}
        for folders in wanted:
            if folders not in read:
                read[folders] = self._watch_over(folders), read_checkout(*folders)
        self._read = read

    def _watch_over(self, folders: Folders) -> Watch:
        watch = self._watches.watch(_signs_of(folders))
        if watch.signs != _signs_of(folders):  # A repository has come or gone meanwhile.
            self._watches.fire(watch)
        return watch

    def _tell(self, row: Row, checkout: Checkout) -> None:
        if row.names:
            self._hub.apply(Said(row.conversation, checkout))


def _signs_of(folders: Folders) -> Signs:
    return Signs.in_files(*(path for folder in set(folders) for path in files_behind(folder)))
