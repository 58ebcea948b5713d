"""Keeps the saved board up to date, and puts its rows back when a daemon starts.

A row is shown again only if its agent can still be there: we see its process, or nothing ever could.
One that a launcher or a server reports is only reserved until that reconnects. If its agent has gone, it
is shown only for what has not been seen.
"""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import inf
from pathlib import Path

import anyio
import psutil
from msgspec.structs import replace

from cuelight.daemon.clients.leases import Leases
from cuelight.daemon.storage import kept_turns
from cuelight.daemon.storage.saved_board import BoardFile, Saved, SavedConversation, SavedProcess, SavedRow
from cuelight.daemon.storage.turn_store import TurnStore
from cuelight.protocol.wire import Trouble
from hooks.system import System
from scenes.events import Remembered, Reserved, Restored
from scenes.model import BUSY, UNKNOWN_TASK, AgentId, Place, Seat, State
from scenes.rows import Row
from surface.clock import now

log = logging.getLogger("cuelight")

POLL = 0.2
RETRY = 5.0
STILL_BUSY_FOR = 60.0  # After a longer gap, a turn that only hooks reported has probably ended unheard.
REWRITE_EVERY = 20.0  # The file's age then says how long there has been no daemon.


class Keeper:
    def __init__(self, leases: Leases, system: System, file: BoardFile, turns: TurnStore) -> None:
        self._turns = turns
        self._leases, self._system, self._wall_time = leases, system, system.wall_time
        self._hub, self._routers, self._file = leases.hub, leases.routers, file
        self._writer = ThreadPoolExecutor(1)  # A slow disk must not hold up a press.
        self._epoch = self._wall_time() - now()  # With this fixed, an unchanged row reads the same.
        self._reserved: dict[int, SavedRow] = {}
        self._to_watch: list[SavedConversation] = []  # those of the reserved rows, once they are back
        self._written = Saved([], [])
        self._written_at = -inf
        self._is_stopped = False
        self.trouble: Trouble | None = None

    def restore(self) -> None:
        find = partial(SavedProcess.find, system=self._system)
        self._written, written_at = self._file.read()
        is_recent = abs(self._wall_time() - written_at) < STILL_BUSY_FOR
        rows, seats = self._written
        stored = self._turns.find(*kept_turns.wanted(saved.place for saved in rows))
        self._hub.apply(Remembered(seats))
        for saved in rows:
            place = saved.place
            if saved.perishes and not is_recent:
                place = replace(place, state=State.IDLE, may_have_ended=False)
            saved, place = replace(saved, place=place), kept_turns.filled_in(place, stored)
            if saved.reconnects and (saved.launcher is None or find(saved.launcher)):
                self._reserved[place.index] = saved
                self._to_watch += saved.conversations
                self._hub.apply(Reserved(place))
            elif saved.heard is not None:
                self._hub.apply(Restored(place, max(0.0, self._wall_time() - saved.heard), saved.has_left))
            elif alive := [(each, found) for each in saved.conversations if (found := find(each.process))]:
                # Any other name, such as a dead launcher's, would keep the row after its agent has ended.
                names = tuple(name for name in place.names if any(name == each.name for each, _ in alive))
                self._hub.apply(Restored(replace(place, names=names or place.names)))
                for conversation, process in alive:
                    self._resume(conversation, process)
            else:  # A turn that was under way is no failure, since it may have ended well.
                self._hub.apply(Restored(place, max(0.0, self._wall_time() - written_at), has_left=True))

    async def run(self) -> None:
        while not self._is_stopped:
            self._watch_again()
            board = self._board()
            perishes = any(row.perishes for row in board.rows)
            due_in = self._written_at + REWRITE_EVERY - now() if perishes else inf
            if board == self._written and due_in > 0:
                with anyio.move_on_after(due_in):
                    await self._hub.change()
            elif await asyncio.get_running_loop().run_in_executor(self._writer, self._write, board):
                self._written, self._written_at = board, now()
            else:
                await anyio.sleep(RETRY)
            await anyio.sleep(POLL)

    def write_again(self) -> None:
        """For when the file has been removed."""
        if any(self._written):
            self._written = Saved([], [])
            self._hub.announce_change()

    def stop(self) -> None:
        """Call before the daemon lets its clients go, since their rows go with them."""
        if not self._is_stopped:
            self._is_stopped = True
            if any(board := self._board()) or self._file.path.exists():
                self._writer.submit(self._write, board)

    def close(self) -> None:
        self._writer.shutdown()

    def _watch_again(self) -> None:
        """A launcher can be killed before its agent's next hook. The row then lasts only if we watch that."""
        for saved in [each for each in self._to_watch if self._hub.board.rows.find(each.name)]:
            self._to_watch.remove(saved)
            conversations = self._routers.of(saved.name.kind).conversations
            known = conversations.known.get(saved.name)
            is_followed = saved.name in conversations.covered or (known and known.agent)
            if not is_followed and (process := saved.process.find(self._system)):
                self._resume(saved, process)

    def _board(self) -> Saved:
        seats = [replace(each, seat=_for_storing(each.seat)) for each in self._hub.board.seats]
        return Saved(self._rows(), seats)

    def _rows(self) -> list[SavedRow]:
        rows = self._hub.board.rows
        if abs(self._wall_time() - now() - self._epoch) > 1:  # The clock has been set.
            self._epoch = self._wall_time() - now()
        # A restart can come again before everyone has returned from the last one.
        awaited = [self._reserved[index] for index in rows.reserved]
        awaited = [saved for saved in awaited if not any(map(rows.find, saved.place.names))]
        lasting = (row for row in rows if row.left_at is None or (row.is_unseen and row.stays))
        return [*awaited, *(self._saved(row) for row in lasting if row not in self._leases.demo_rows)]

    def _saved(self, row: Row) -> SavedRow:
        from_hooks = self._routers.conversation(row.conversation)
        conversations = tuple(filter(None, map(self._saved_conversation, row.names)))
        reconnects = row.lease is not None or (row.watched and not conversations)
        # A hook that is handed back leaves its prompt up. Anything else asks again if it still waits.
        state = row.state if from_hooks else row.reported
        may_have_ended = state in BUSY and bool(from_hooks or reconnects)
        # The next daemon finds out for itself: from a file feed, or when a link reconnects.
        is_checked = not from_hooks or (
            from_hooks.decoder.has_file_feed and bool(reconnects or conversations)
        )
        names = (*(name for name in row.names if name != row.conversation), row.conversation)
        shown = State.IDLE if state is State.SUCCESS else state
        place = Place(row.index, names, row.label, row.cwd, shown, row.unread, may_have_ended, row.clues)
        place = kept_turns.outlined(
            place, row, self._turns.keeps(row), is_told_again=bool(from_hooks or reconnects)
        )
        place = replace(place, seat=row.seat and _for_storing(row.seat))
        saved = SavedRow(
            replace(place, failure_is_seen=row.failure_is_seen, since=round(self._epoch + row.since, 3)),
            reconnects=reconnects,
            perishes=may_have_ended and not is_checked,
        )
        if row.left_at is not None:
            return replace(saved, heard=round(self._epoch + row.left_at, 1), has_left=True)
        if reconnects:
            process = self._leases.process_of(row)
            launcher = SavedProcess.of(process) if process else None
            return replace(saved, launcher=launcher, conversations=conversations)
        if conversations:
            return replace(saved, conversations=conversations)
        return replace(saved, heard=round(self._epoch + row.heard, 1))

    def _saved_conversation(self, name: AgentId) -> SavedConversation | None:
        """None unless we watch its process."""
        known = self._routers.conversation(name)
        if not (known and known.caller and (agent := known.agent) and agent.process):
            return None
        process, folder = SavedProcess.of(agent.process), str(agent.folder) if agent.folder else None
        transcript = known.decoder.transcript.path
        return SavedConversation(
            name, known.caller.session, process, agent.origin, folder, known.launched, transcript
        )

    def _resume(self, saved: SavedConversation, process: psutil.Process) -> None:
        if self._routers.has_hooks(saved.name.kind) and self._hub.board.rows.find(saved.name):
            router = self._routers.of(saved.name.kind)
            agent = router.agent_process(saved.origin, process, Path(saved.folder) if saved.folder else None)
            router.resume(saved.name, saved.session, agent, saved.launched, saved.transcript)

    def _write(self, board: Saved) -> bool:
        trouble = None
        try:
            rows = [replace(row, place=kept_turns.for_storing(row.place)) for row in board.rows]
            self._file.write(Saved(rows, board.seats))
        except OSError as error:
            reason = error.strerror or str(error)  # This leaves out the draft's name, which varies.
            detail = f"Rows will not survive a restart: {self._file.path}: {reason}"
            trouble = Trouble("saved rows", detail, "mend that")
            if trouble != self.trouble:
                log.warning("%s", detail)
        self.trouble = trouble
        return not trouble


def _for_storing(seat: Seat) -> Seat:
    """Even a digest of its arguments would let a password among them be guessed."""
    return replace(seat, task=UNKNOWN_TASK) if seat.task else seat
