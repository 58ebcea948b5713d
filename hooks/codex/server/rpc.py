"""JSON-RPC with an app-server, over a WebSocket on a Unix socket."""

import os
import stat
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from itertools import count
from math import inf
from pathlib import Path
from typing import Any

import anyio
import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace
from wsproto.utilities import ProtocolError

from hooks.codex.server import dialect
from hooks.codex.server.dialect import Result, RpcCall
from hooks.codex.server.websocket import Broken as Broken
from hooks.codex.server.websocket import WebSocket
from hooks.decoding.abridge import TooLarge, abridged
from hooks.decoding.valid_text import with_valid_text
from hooks.decoding.worker import LARGE, Unreadable, decode_elsewhere, decode_here

PATIENCE = 10.0
TURN_ALLOWANCE = 10  # a reply can list every item of a turn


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
        self.user_agent = ""
        self._socket = socket
        self._ids = count(1)
        self._replies: dict[int | str | None, tuple[anyio.Event, list[Envelope]]] = {}
        self._result_shapes: dict[int | str | None, Any] = {}
        self._post, self.incoming = anyio.create_memory_object_stream[Envelope](inf)

    async def call(self, call: RpcCall[Result]) -> Result:
        call_id = f"cuelight-{next(self._ids)}"
        arrived, replies = self._replies[call_id] = anyio.Event(), []
        self._result_shapes[call_id] = call.result
        try:
            with anyio.move_on_after(PATIENCE):
                await self.send(id=call_id, method=call.method, params=call)
                await arrived.wait()
        finally:
            del self._replies[call_id], self._result_shapes[call_id]
        if not replies:
            raise Broken(f"no reply to {call.method}")
        if replies[0].error is not None:
            raise Declined(f"{call.method}: {replies[0].error}")
        result: Result = msgspec.json.decode(replies[0].result, type=call.result)
        return result

    async def send(self, **message: Any) -> None:
        await self._socket.send(msgspec.json.encode(message).decode())

    async def read(self) -> None:
        with self._post:
            while True:
                chunks = await self._socket.receive()
                if sum(map(len, chunks)) > LARGE:
                    envelope = await decode_elsewhere(partial(_reduced, dict(self._result_shapes)), chunks)
                else:
                    envelope = decode_here(_envelope, b"".join(chunks))
                if isinstance(envelope, Unreadable):
                    raise Broken(envelope.reason)
                if envelope.method:
                    self._post.send_nowait(envelope)
                elif waiting := self._replies.get(envelope.id):
                    waiting[1].append(envelope)
                    waiting[0].set()


def _envelope(frame: bytes) -> Envelope:
    return msgspec.json.decode(with_valid_text(frame), type=Envelope)


def _reduced(result_shapes: dict[int | str | None, Any], frame: bytes) -> Envelope:
    """A large frame with only what we read from it, abridged."""

    def only(shape: Any, content: Raw, allowance: int = 1) -> Raw:
        value = msgspec.json.decode(content, type=shape)
        if isinstance(value, dialect.ThreadResult):
            value.thread.turns = value.thread.turns[-1:]  # we only ever look for the turn in progress
        return Raw(msgspec.json.encode(abridged(value, allowance)))

    whole = _envelope(frame)
    bare = abridged(Envelope(whole.id, whole.method, error=whole.error and str(whole.error)))
    try:
        if not whole.method:
            shape = result_shapes.get(whole.id, Any)
            return bare if bare.error else replace(bare, result=only(shape, whole.result, TURN_ALLOWANCE))
        shapes = dialect.NOTIFICATIONS | dialect.REQUESTS
        return replace(bare, params=only(shapes.get(whole.method, dialect.AboutThread), whole.params))
    except (TooLarge, msgspec.ValidationError) as error:
        if whole.method and whole.id is not None:  # the row can still show that it waits
            with suppress(msgspec.ValidationError):
                return replace(bare, params=only(dialect.AboutThread, whole.params))
        return Envelope(None if whole.method else bare.id, error=str(error))


_FAILURES = (
    *(Broken, Declined, OSError, anyio.BrokenResourceError, ProtocolError),
    *(msgspec.DecodeError, RecursionError),
)


@asynccontextmanager
async def connect(path: Path) -> AsyncIterator[Rpc]:
    """Every failure of the connection, also inside the block, comes out as one Broken."""
    failure: BaseException | None = None
    try:
        real = path.resolve()
        found = real.stat()
        if found.st_uid != os.getuid() or not stat.S_ISSOCK(found.st_mode):
            raise Broken(f"{real} is not a socket of this user")
        async with await anyio.connect_unix(real) as stream:
            socket = WebSocket(stream)
            with anyio.fail_after(3):
                await socket.open()
            rpc = Rpc(socket)
            with rpc.incoming:
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(rpc.read)
                    rpc.user_agent = (await rpc.call(dialect.initialize())).user_agent
                    await rpc.send(method=dialect.INITIALIZED)
                    yield rpc
                    tasks.cancel_scope.cancel()
    except* _FAILURES as group:
        failure = group
    while isinstance(failure, BaseExceptionGroup):
        failure = failure.exceptions[0]
    if failure:
        raise Broken(str(failure) or type(failure).__name__)
