"""JSON-RPC with an app-server, over a WebSocket on a Unix socket."""

import asyncio
import os
import stat
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count
from math import inf
from pathlib import Path
from typing import Any

import anyio
import msgspec
from msgspec import Raw, Struct
from wsproto.utilities import ProtocolError

from hooks.codex.server import dialect
from hooks.codex.server.dialect import Result, RpcCall
from hooks.codex.server.websocket import Broken as Broken
from hooks.codex.server.websocket import WebSocket
from hooks.decoding.abridge import abridged
from hooks.decoding.cutter import PIECE, short_values
from hooks.decoding.json_data import BadJson, decode
from hooks.relaying import CUT

TIMEOUT = 10.0

_OUR_ID = "cuelight-"


class Declined(Exception):
    """The server gave an error for one call."""


class Envelope(Struct):
    id: int | str | None = None
    method: str | None = None
    params: Raw = Raw(b"{}")
    result: Raw = Raw(b"null")
    error: Any = None


class Rpc:
    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._ids = count(1)
        self.is_lost = False  # The server has gone, rather than we.
        self._replies: dict[int | str | None, asyncio.Future[Envelope]] = {}
        self._post, self.incoming = anyio.create_memory_object_stream[Envelope](inf)

    async def call(self, call: RpcCall[Result]) -> Result:
        call_id = f"{_OUR_ID}{next(self._ids)}"
        reply = self._replies[call_id] = asyncio.get_running_loop().create_future()
        try:
            with anyio.fail_after(TIMEOUT):
                await self.send(id=call_id, method=call.method, params=call)
                envelope = await reply
        except TimeoutError:
            raise Broken(f"no reply to {call.method}") from None
        finally:
            del self._replies[call_id]
        if envelope.error is not None:
            raise Declined(f"{call.method}: {envelope.error}")
        result: Result = decode(envelope.result, call.result)
        return result

    async def send(self, **message: Any) -> None:
        await self._socket.send(msgspec.json.encode(message).decode())

    async def read(self) -> None:
        with self._post:
            while True:
                try:
                    frame = await self._socket.receive()
                except Exception:
                    self.is_lost = True
                    raise
                envelope = _too_large(frame) if CUT in frame else decode(frame, Envelope)
                if envelope.method:
                    self._post.send_nowait(envelope)
                elif (reply := self._replies.get(envelope.id)) and not reply.done():
                    reply.set_result(envelope)


def read_as(shape: type[Result], content: Raw) -> Result:
    """Raises BadJson or TooLarge."""
    value = decode(content, shape)
    return abridged(value) if len(content) > PIECE else value


def _too_large(frame: bytes) -> Envelope:
    """A call then fails, a notification is dropped, and a request still says which thread waits."""
    found = short_values(frame, ("id", "method", "threadId"))
    is_ours = str(found.get("id")).startswith(_OUR_ID)
    if is_ours or found.get("method") not in dialect.REQUESTS:
        return Envelope(found["id"] if is_ours else None, error="the reply is too large to read")
    return Envelope(
        found.get("id"), found["method"], Raw(msgspec.json.encode({"threadId": found.get("threadId")}))
    )


_FAILURES = (Broken, Declined, BadJson, OSError, anyio.BrokenResourceError, ProtocolError)


@asynccontextmanager
async def connect(path: Path, allowance: int = 1) -> AsyncIterator[Rpc]:
    """Every failure of the connection, also inside the block, comes out as one Broken."""
    failure: BaseException | None = None
    try:
        real = path.resolve()
        found = real.stat()
        if found.st_uid != os.getuid() or not stat.S_ISSOCK(found.st_mode):
            raise Broken(f"{real} is not a socket of this user")
        async with await anyio.connect_unix(real) as stream:
            socket = WebSocket(stream, allowance)
            with anyio.fail_after(3):
                await socket.open()
            rpc = Rpc(socket)
            with rpc.incoming:
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(rpc.read)
                    await rpc.call(dialect.initialize())
                    await rpc.send(method=dialect.INITIALIZED)
                    yield rpc
                    tasks.cancel_scope.cancel()
    except* _FAILURES as group:
        failure = group
    while isinstance(failure, BaseExceptionGroup):
        failure = failure.exceptions[0]
    if failure:
        raise Broken(str(failure) or type(failure).__name__)
