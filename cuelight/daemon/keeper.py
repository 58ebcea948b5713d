"""Keeps the saved board up to date, and puts its rows back when a daemon starts.

A row is shown again only if its agent can still be there: we see its process, or nothing ever could.
One that a launcher or a server reports is only reserved until that reconnects.
"""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anyio
from msgspec.structs import replace

from cuelight.daemon.conversations import Conversations
from cuelight.daemon.hub import Hub
from cuelight.daemon.saved_board import BoardFile, SavedProcess, SavedRow
from cuelight.errors import UserError
from scenes.events import Reserved, Restored
from scenes.model import WAITING, Place, State
from scenes.rows import Row
from surface.clock import now

log = logging.getLogger("cuelight")

REST = 0.2  # between two looks at the board
RETRY = 5.0
STILL_BUSY_FOR = 60.0  # after a longer gap, a turn that only hooks reported has probably ended unheard

_BUSY = WAITING | {State.RUNNING}


class Keeper:
    def __init__(self, hub: Hub, conversations: Conversations, socket: Path) -> None:
        self._hub, self._conversations, self._file = hub, conversations, BoardFile(socket)
        self._writer = ThreadPoolExecutor(1)  # a slow disk must not hold up a press
        self._epoch = time.time() - now()  # fixed, so that a row which has not changed reads the same
        self._reserved: dict[int, SavedRow] = {}
        self._written: list[SavedRow] = []
        self._is_stopped, self._failure = False, ""

    def restore(self) -> None:
        self._written, written_at = self._file.read()
        is_recent = abs(time.time() - written_at) < STILL_BUSY_FOR
        for saved in self._written:
            place = saved.place
            if saved.from_hooks and place.state in _BUSY and not is_recent:
                place = replace(place, state=State.IDLE)
            if saved.reconnects:
                if saved.launcher is None or saved.launcher.find():
                    self._reserved[place.index] = replace(saved, place=place)
                    self._hub.apply(Reserved(place))
            elif saved.heard is not None:
                self._hub.apply(Restored(place, quiet_for=max(0.0, time.time() - saved.heard)))
            elif alive := [(each, found) for each in saved.conversations if (found := each.process.find())]:
                self._hub.apply(Restored(place))
                for conversation, process in alive:
                    self._conversations.resume(conversation, process)

    async def run(self) -> None:
        while not self._is_stopped:
            if (rows := self._rows()) == self._written:
                await self._hub.change()
            elif await asyncio.wrap_future(self._writer.submit(self._write, rows)):
                self._written = rows
            else:
                await anyio.sleep(RETRY)
            await anyio.sleep(REST)

    def stop(self) -> None:
        """Call before the daemon lets its clients go, since their rows go with them."""
        if not self._is_stopped:
            self._is_stopped = True
            if (rows := self._rows()) or self._file.path.exists():
                self._writer.submit(self._write, rows)

    def close(self) -> None:
        self._writer.shutdown()

    def _rows(self) -> list[SavedRow]:
        rows = self._hub.board.rows
        # A restart can come again before everyone has returned from the last one.
        awaited = [self._reserved[index] for index in rows.reserved]
        awaited = [saved for saved in awaited if not any(map(rows.find, saved.place.names))]
        return [*awaited, *(self._saved(row) for row in rows if row.leaves_at is None)]

    def _saved(self, row: Row) -> SavedRow:
        from_hooks = self._conversations.follows(row.agent)
        conversations = tuple(filter(None, map(self._conversations.saved, row.names)))
        reconnects = row.lease is not None or (row.watched and not conversations)
        # The next daemon learns whether these are busy: from Claude Code's status file, or on reconnecting.
        is_told = row.agent.kind == "claude" or (reconnects and not from_hooks)
        state = State.IDLE if row.state is State.SUCCESS or (is_told and row.state in _BUSY) else row.state
        names = (*(name for name in row.names if name != row.agent), row.agent)
        place = Place(row.index, names, row.label, row.cwd, state, row.unread)
        if reconnects:
            process = self._conversations.launchers.process_of(row.lease) if row.lease else None
            launcher = SavedProcess.of(process) if process else None
            return SavedRow(place, reconnects=True, launcher=launcher, from_hooks=from_hooks)
        heard = None if conversations else round(self._epoch + row.heard, 1)
        return SavedRow(place, conversations=conversations, from_hooks=from_hooks, heard=heard)

    def _write(self, rows: list[SavedRow]) -> bool:
        failure = ""
        try:
            self._file.write(rows)
        except (OSError, UserError) as error:
            failure = str(
                getattr(error, "strerror", None) or error
            )  # without the name of the draft, which varies
            if failure != self._failure:
                log.warning("Rows will not survive a restart: %s: %s", self._file.path, failure)
        self._failure = failure
        return not failure
