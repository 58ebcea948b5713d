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
import psutil
from anyio.abc import TaskGroup

from cuelight import agent_trouble, paths
from cuelight.launch.lease import Lease
from cuelight.location import own_description, terminal_of
from cuelight.protocol import transport
from cuelight.settings import Settings, load_settings
from hooks.launch.interface import RowHolder
from hooks.plugin.pipe import LONGEST_LINE, Pipe
from hooks.plugin.terminal_rows import TerminalRows
from hooks.processes import ancestors, shares_terminal
from hooks.registry import adapter_for
from scenes.model import Terminal
from surface.errors import FileError

LOADS_WITHIN = 120.0  # seconds; a shorter run may have ended before its plugins were reached


class _Host:
    def __init__(
        self, kind: str, new_lease: Callable[[], Lease], tasks: TaskGroup, terminal_row: RowHolder | None
    ) -> None:
        self.has_followed = False
        self._kind, self._new_lease, self._tasks = kind, new_lease, tasks
        self._rows = TerminalRows(self._open_row, self._close_row, terminal_row)
        self._keeping: dict[RowHolder, anyio.CancelScope] = {}

    async def follow(self, lines: asyncio.StreamReader, write: Callable[[bytes], object]) -> None:
        if not self.has_followed:
            self.has_followed = True
            agent_trouble.clear(self._kind)
        complain = partial(agent_trouble.record, self._kind)
        decoder = adapter_for(self._kind).module("plugin_decoder").Decoder
        await Pipe(decoder, write, self._rows, complain).follow(lines)

    def _open_row(self) -> RowHolder:
        lease = self._new_lease()
        self._keeping[lease] = anyio.CancelScope()
        self._tasks.start_soon(_keep, lease, self._keeping[lease])
        return lease

    def _close_row(self, row: RowHolder) -> None:
        self._keeping.pop(row).cancel()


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
        host, started = _Host(terminal_row.kind, terminal_row.another, tasks, terminal_row), time.monotonic()
        path = Path(listener.getsockname())
        terminal_row.keep_file(path, listen_again)
        try:
            await accept(listener)
        finally:
            if not host.has_followed and time.monotonic() > started + LOADS_WITHIN:
                agent_trouble.record(terminal_row.kind, "it never loaded Cuelight's plugin")


async def follow(kind: str, socket: Path) -> int:
    """Serves a plugin that has no launcher. The pipe is our standard input and output."""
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
        new_lease = Lease(socket, kind, own_description(None, ""), terminal).another
        await _Host(kind, new_lease, tasks, None).follow(lines, write)
        tasks.cancel_scope.cancel()
    return 0
