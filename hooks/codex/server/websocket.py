"""A WebSocket client on a Unix socket.

It takes a message in as it arrives, piece by piece. Libraries that hand over whole messages copy all 64 MiB
at once, which would hold up a press.
"""

from collections.abc import Iterator

import anyio
import anyio.lowlevel
from anyio.abc import ByteStream
from wsproto import ConnectionType, WSConnection, events

from hooks.decoding.cutter import Cutter

LARGEST_MESSAGE = 64 << 20


class Broken(Exception):
    """The connection is of no more use."""


class WebSocket:
    def __init__(self, stream: ByteStream, allowance: int) -> None:
        """`allowance` is that of the cutter."""
        self._allowance = allowance
        self._stream, self._protocol = stream, WSConnection(ConnectionType.CLIENT)
        self._events: Iterator[events.Event] = iter(())
        self._sending = anyio.Lock()

    async def open(self) -> None:
        await self._send(events.Request(host="localhost", target="/"))
        if not isinstance(await self._next_event(), events.AcceptConnection):
            raise Broken("the server refused the connection")

    async def send(self, text: str) -> None:
        await self._send(events.TextMessage(text))

    async def receive(self) -> bytes:
        message = Cutter(self._allowance)
        while message.received <= LARGEST_MESSAGE:
            match event := await self._next_event():
                case events.Message(data=data, message_finished=is_finished):
                    message.add(data.encode() if isinstance(data, str) else bytes(data))
                    if is_finished:
                        return message.finish()
                case events.Ping():
                    await self._send(event.response())
                case events.CloseConnection():
                    raise Broken("the server closed the connection")
        raise Broken(f"a message is over the limit of {LARGEST_MESSAGE >> 20} MiB")

    async def _send(self, event: events.Event) -> None:
        async with self._sending:
            await self._stream.send(self._protocol.send(event))

    async def _next_event(self) -> events.Event:
        await anyio.lowlevel.checkpoint()  # A press goes first.
        while (event := next(self._events, None)) is None:
            try:
                self._protocol.receive_data(await self._stream.receive())
            except anyio.EndOfStream:
                raise Broken("the server closed the connection") from None
            self._events = self._protocol.events()
        return event
