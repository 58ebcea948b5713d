"""Holds the rows of an agent that has our plugin: in its launcher, or else in a follower."""

import asyncio
import os
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from socket import AF_UNIX, create_server
from socket import socket as Socket

import anyio
import msgspec
import psutil
from anyio.abc import TaskGroup

from cuelight import agent_trouble, paths
from cuelight.launch.lease import Lease
from cuelight.location import own_description, terminal_of
from cuelight.protocol import transport, wire
from cuelight.settings import Settings, load_settings
from hooks.launch.interface import RowHolder
from hooks.plugin.decoder import NO_CONVERSATION
from hooks.plugin.pipe import LONGEST_LINE, Pipe
from hooks.plugin.terminal_rows import TerminalRows
from hooks.processes import ancestors, is_alive, shares_terminal
from hooks.registry import adapter_for
from scenes.messages import Describe, Report
from scenes.model import State, Terminal
from surface.errors import FileError

LOADS_WITHIN = 120.0  # seconds; a shorter run may have ended before its plugins were reached


class _Memo(msgspec.Struct):
    """What a plugin holds for us, so that a follower can take our place."""

    describe: Describe | None = None
    lease: str = ""  # It is left with one plugin only, since two leases with one id would oust each other.
    holder: int = msgspec.field(default_factory=os.getpid)
    front: str = NO_CONVERSATION
    result: Report | None = None  # if it is a failure, or is unread
    rows: dict[str, int | None] = {}  # by conversation, as `TerminalRows.rows` has them
    shown: list[str] = []
    is_attached: bool = False


class _Host:
    def __init__(self, first: Lease, tasks: TaskGroup, is_kept: bool) -> None:
        """`first` is for the terminal's row. A launcher keeps it already, and a follower only at need."""
        self.has_followed = self._is_unread = False
        self._first, self._tasks, self._memo = first, tasks, _Memo()
        self._rows = TerminalRows(self._open_row, self._close_row, first if is_kept else None)
        self._pipes: list[Pipe] = []
        self._keeping: dict[RowHolder, anyio.CancelScope] = {}
        self._watch(first)

    async def follow(self, lines: asyncio.StreamReader, write: Callable[[bytes], object]) -> None:
        kind = self._first.kind
        if not self.has_followed:
            self.has_followed = True
            agent_trouble.clear(kind)
        decoder = adapter_for(kind).module("plugin_decoder").Decoder
        pipe = Pipe(decoder, write, self._rows, partial(agent_trouble.record, kind), self._take_up)
        pipe.on_change = self._leave_memos
        self._pipes.append(pipe)
        try:
            await pipe.follow(lines)
        finally:
            self._pipes.remove(pipe)

    def _open_row(self, conversation: str, stands_in: bool) -> RowHolder:
        lease = self._first
        if conversation:
            self._watch(lease := lease.another())
        if stands_in:
            lease.stands_in_for = conversation
            lease.on_refusal = partial(self._hear_refusal, conversation)
        if number := self._memo.rows.pop(conversation, None):
            lease.ask_for(number, conversation or self._memo.front)
        self._keeping[lease] = anyio.CancelScope()
        self._tasks.start_soon(_keep, lease, self._keeping[lease])
        return lease

    def _hear_refusal(self, conversation: str, reason: str) -> None:
        if reason == wire.RECALLED:  # After any other, the lease tries again in its own time.
            self._rows.give_way(conversation)

    def _close_row(self, row: RowHolder) -> None:
        self._keeping.pop(row).cancel()

    def _watch(self, lease: Lease) -> None:
        def on_row(row: wire.RowUpdate | None) -> None:
            show_in_title(row)
            if row and lease is self._first:
                if self._is_unread and not row.unread and self._rows.report.state is State.SUCCESS:
                    self._rows.report = Report(State.IDLE)  # It has been seen.
                self._is_unread = row.unread
            self._leave_memos()

        show_in_title, lease.on_row = lease.on_row, on_row

    def _leave_memos(self) -> None:
        rows, first = self._rows, self._first
        numbers = {name: row.row_number for name, row in rows.rows().items() if isinstance(row, Lease)}
        heir = max(self._pipes, key=lambda pipe: pipe.reports(rows.front), default=None)
        for pipe in self._pipes:
            own = {name: each for name, each in numbers.items() if pipe.reports(name)}
            memo = _Memo(first.describe, rows=own, shown=list(filter(rows.was_shown, own)))
            if pipe is heir:
                memo.lease, memo.front, memo.is_attached = first.id, rows.front, first.is_attached
                memo.result = rows.report if rows.report.state in (State.SUCCESS, State.ERROR) else None
                memo.rows[NO_CONVERSATION] = first.row_number
            pipe.leave_memo(memo)

    def _take_up(self, fields: object) -> None:
        memo = self._memo = msgspec.convert(fields, _Memo)
        first = self._first
        with suppress(psutil.Error):
            if memo.lease and is_alive(psutil.Process(memo.holder)):  # Only its pipe has broken.
                memo.lease, memo.rows = "", {}
        first.id, first.describe = memo.lease or first.id, memo.describe or first.describe
        first.is_attached = memo.is_attached
        self._rows.take_up(memo.front, memo.result, memo.shown)


async def _keep(lease: Lease, scope: anyio.CancelScope) -> None:
    with scope:
        await lease.keep()


async def listen(listener: Socket, terminal_row: Lease) -> None:
    """Serves a launcher's plugin pipe until it is cancelled."""

    async def serve(lines: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            if shares_terminal(transport.peer_pid(writer.get_extra_info("socket")), os.getpid()):
                await host.follow(lines, writer.write)
        finally:
            writer.close()

    async def accept(listener: Socket) -> None:
        server = await asyncio.start_unix_server(
            lambda *streams: tasks.start_soon(serve, *streams), sock=listener, limit=LONGEST_LINE
        )
        with closing(server):
            await anyio.sleep_forever()

    def listen_again() -> None:
        paths.remake(path.parent)
        tasks.start_soon(accept, create_server(str(path), family=AF_UNIX))

    async with anyio.create_task_group() as tasks:
        host, started = _Host(terminal_row, tasks, is_kept=True), time.monotonic()
        path = Path(listener.getsockname())
        terminal_row.keep_file(path, listen_again)
        try:
            await accept(listener)
        finally:
            if not host.has_followed and time.monotonic() > started + LOADS_WITHIN:
                agent_trouble.record(terminal_row.kind, "it never loaded Cuelight's plugin")


async def follow(kind: str, socket: Path) -> int:
    """Serves a plugin that has no launcher, or has lost it. The pipe is our standard input and output."""
    settings = Settings()
    with suppress(FileError):
        settings = load_settings()
    terminals = (terminal_of(process, settings.go_there) for process in ancestors(psutil.Process())[:2])
    terminal = next(filter(None, terminals), Terminal())
    lines = asyncio.StreamReader(LONGEST_LINE)
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)

    def write(line: bytes) -> None:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()

    async with anyio.create_task_group() as tasks:
        lease = Lease(socket, kind, own_description(None, ""), terminal)
        await _Host(lease, tasks, is_kept=False).follow(lines, write)
        tasks.cancel_scope.cancel()
    return 0
