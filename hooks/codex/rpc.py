"""JSON-RPC with an app-server, over a WebSocket on a Unix socket."""

import os
import stat
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import count
from math import inf
from pathlib import Path
from typing import Any

import anyio
import msgspec
from msgspec import Raw, Struct
from websockets.asyncio.client import ClientConnection, unix_connect
from websockets.exceptions import WebSocketException

from hooks.codex import dialect
from hooks.codex.dialect import Call, Result

LARGEST_FRAME = 64 << 20
PATIENCE = 10.0


class Broken(Exception):
    """The connection is of no more use."""


class Declined(Exception):
    """The server gave an error for one call."""


class Envelope(Struct):
    id: int | str | None = None
    method: str | None = None
    params: Raw = Raw(b"{}")
    result: Raw = Raw(b"null")
    error: Any = None


class Rpc:
    def __init__(self, socket: ClientConnection) -> None:
        self.user_agent = ""
        self._socket = socket
        self._ids = count(1)
        self._replies: dict[int | str | None, tuple[anyio.Event, list[Envelope]]] = {}
        self._post, self.incoming = anyio.create_memory_object_stream[Envelope](inf)

    async def call(self, call: Call[Result]) -> Result:
        call_id = f"cuelight-{next(self._ids)}"
        arrived, replies = self._replies[call_id] = anyio.Event(), []
        try:
            with anyio.move_on_after(PATIENCE):
                await self.send(id=call_id, method=call.method, params=call)
                await arrived.wait()
        finally:
            del self._replies[call_id]
        if not replies:
            raise Broken(f"no reply to {call.method}")
        if replies[0].error is not None:
            raise Declined(f"{call.method}: {replies[0].error}")
        result: Result = msgspec.json.decode(replies[0].result, type=call.result)
        return result

    async def send(self, **message: Any) -> None:
        await self._socket.send(msgspec.json.encode(message), text=True)

    async def read(self) -> None:
        with self._post:
            async for frame in self._socket:
                envelope = msgspec.json.decode(frame, type=Envelope)
                if envelope.method:
                    self._post.send_nowait(envelope)
                elif waiting := self._replies.get(envelope.id):
                    waiting[1].append(envelope)
                    waiting[0].set()
            raise Broken("the server closed the connection")


@asynccontextmanager
async def connect(path: Path, our_version: str) -> AsyncIterator[Rpc]:
    """Every failure of the connection, also inside the block, comes out as one Broken."""
    failure: BaseException | None = None
    try:
        real = path.resolve()
        found = real.stat()
        if found.st_uid != os.getuid() or not stat.S_ISSOCK(found.st_mode):
            raise Broken(f"{real} is not a socket of this user")
        socket = await unix_connect(
            str(real), compression=None, ping_interval=None, max_size=LARGEST_FRAME, open_timeout=3
        )
        try:
            rpc = Rpc(socket)
            with rpc.incoming:
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(rpc.read)
                    rpc.user_agent = (await rpc.call(dialect.initialize(our_version))).user_agent
                    await rpc.send(method=dialect.INITIALIZED)
                    yield rpc
                    tasks.cancel_scope.cancel()
        finally:
            with suppress(OSError):
                socket.transport.abort()  # a polite close could wait on a frozen server
    except* (Broken, Declined, OSError, WebSocketException, msgspec.DecodeError, RecursionError) as group:
        failure = group
    while isinstance(failure, BaseExceptionGroup):
        failure = failure.exceptions[0]
    if failure:
        raise Broken(str(failure) or type(failure).__name__)
