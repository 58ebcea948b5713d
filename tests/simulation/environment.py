"""Puts the model machine where Cuelight looks for the real one: clocks, the loop, processes and files."""

import logging
from collections import deque
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import count
from types import SimpleNamespace
from unittest.mock import patch

from cuelight.daemon.clients.connection import Connection
from hooks.registry import adapters
from scenes.rows import Row
from tests.simulation.machine import Event, sleep


class _TaskGroup:
    """Its tasks run until their process ends."""

    def __init__(self, process):
        self._process = process

    async def __aenter__(self):
        return self

    async def __aexit__(self, *error):
        pass

    def start_soon(self, task, *arguments):
        self._process.spawn(task(*arguments))


class Queue:
    """Both ends of one of anyio's memory streams."""

    def __init__(self):
        self._items, self._filled = deque(), Event()

    def send_nowait(self, item):
        self._items.append(item)
        self._filled.set()

    def close(self):
        pass

    def __aiter__(self):
        return self

    async def __anext__(self):
        while not self._items:
            self._filled = Event()
            await self._filled.wait()
        return self._items.popleft()


class _MemoryStream:
    def __class_getitem__(cls, item_type):
        return lambda size: (Queue(),) * 2


class _RaiseErrors(logging.Handler):
    """The daemon logs an exception and goes on. Here that is to end the episode."""

    def handle(self, record):
        raise record.exc_info[1] if record.exc_info else RuntimeError(record.getMessage())


async def _checkpoint():
    pass


@cache
def _load_adapters():
    """A module that was first imported during an episode could keep hold of a stand-in."""
    for adapter in adapters():
        for role in filter(adapter.has, ("router", "plugin_decoder")):
            adapter.module(role)


@contextmanager
def running_on(machine):
    _load_adapters()
    disk, numbers = {}, count()

    def write_board(rows):
        disk["board"] = rows, machine.wall_time()

    board_file = SimpleNamespace(
        path=SimpleNamespace(exists=lambda: bool(disk)),
        read=lambda: disk.get("board", ([], 0.0)),
        write=write_board,
    )

    def number_of(connection):
        return vars(connection).setdefault("number", next(numbers))

    stand_ins = {
        "time.clock_gettime": lambda clock: machine.time + machine.slept + machine.running.clock_ahead,
        "time.monotonic": lambda: machine.time,
        "time.time": machine.wall_time,
        "cuelight.daemon.clients.pool.perf_counter": lambda: machine.time,
        "asyncio.get_running_loop": lambda: machine.running,
        "anyio.sleep": sleep,
        "anyio.Event": Event,
        "anyio.create_task_group": lambda: _TaskGroup(machine.running),
        "anyio.create_memory_object_stream": _MemoryStream,
        "anyio.lowlevel.checkpoint": _checkpoint,
        "anyio.lowlevel.cancel_shielded_checkpoint": _checkpoint,
        "os.getpid": lambda: machine.running.pid,
        "psutil.Process": machine.find,
        "cuelight.protocol.transport.peer_pid": lambda link: link.pid,
        "cuelight.protocol.transport.place_of": lambda pid: "",
        "cuelight.protocol.transport.connect": lambda path, patience: None,
        "cuelight.protocol.greeting.remote_name": lambda: "",
        "cuelight.protocol.transport.remote_name": lambda: "",
        "cuelight.daemon.storage.keeper.BoardFile": lambda socket: board_file,
    }
    log = logging.getLogger("cuelight")
    with ExitStack() as patches:
        # A set of these is otherwise in the order of their addresses, which no seed decides.
        patches.enter_context(patch.object(Connection, "__hash__", number_of))
        patches.enter_context(patch.object(Row, "__hash__", lambda row: row.serial))
        patches.enter_context(patch.object(log, "handlers", [_RaiseErrors(logging.ERROR)]))
        patches.enter_context(patch.object(log, "propagate", False))
        for name, stand_in in stand_ins.items():
            patches.enter_context(patch(name, stand_in))
        try:
            yield
        finally:
            machine.switch_off()
