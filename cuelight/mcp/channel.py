"""The server's end of the link to a stand-in, which the SDK takes for its standard input and output.

The stand-in sends the last memo that it was left, as a line, and then whatever its client writes.
Each line of ours has five fields, with tabs between them, so that they all hold or none does:

1. How many more of the client's bytes we have taken. The stand-in keeps the rest for a successor.
2. 1 while the client waits for us, and then we send a line at least every `HEARTBEAT`. Otherwise 0.
3. The memo, which is what a successor must hear first.
4. A message for the client, or nothing.
5. A complaint for its log, or nothing.
"""

from collections.abc import AsyncIterator
from contextlib import suppress

import anyio
import msgspec
from anyio.abc import ByteStream
from anyio.streams.buffered import BufferedByteReceiveStream
from mcp.types import (
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
    jsonrpc_message_adapter,
)
from pydantic import ValidationError

from cuelight.mcp.stand_in import SILENCE_LIMIT
from scenes.words.text import one_line

LONGEST_LINE = 64 << 20
HEARTBEAT = SILENCE_LIMIT / 5
_UNENDING = "subscriptions/listen"  # Nobody waits for the reply to this.


class _Memo(msgspec.Struct):
    handshake: list[str] = []
    unanswered: list[str] = []


class Channel:
    def __init__(self, stream: ByteStream) -> None:
        self._stream, self._sending = stream, anyio.Lock()
        self._handshake: dict[str, str] = {}  # by method
        self._unanswered: dict[object, tuple[str, str]] = {}  # by id, its method and its line
        self._repeats_handshake = False
        self._has_work = anyio.Event()

    async def __aiter__(self) -> AsyncIterator[str]:
        lines = BufferedByteReceiveStream(self._stream)
        with suppress(anyio.IncompleteRead, anyio.BrokenResourceError):
            memo = msgspec.json.decode(await lines.receive_until(b"\n", LONGEST_LINE) or b"{}", type=_Memo)
            self._handshake = dict(zip(("initialize", "initialized"), memo.handshake, strict=False))
            self._repeats_handshake = bool(memo.handshake)
            for text in memo.unanswered:
                self._note(text)
            for text in *memo.handshake, *memo.unanswered:
                yield text
            while True:
                line = await lines.receive_until(b"\n", LONGEST_LINE)
                self._note(text := line.decode(errors="replace"))
                await self._tell(taken=len(line) + 1)
                yield text

    async def write(self, text: str) -> None:
        if isinstance(reply := _read(text), JSONRPCResponse | JSONRPCError):
            if self._repeats_handshake:  # The SDK answers that first, and the client has had its answer.
                self._repeats_handshake = False
                return
            method, request = self._unanswered.pop(reply.id, ("", ""))
            if method == "initialize" and isinstance(reply, JSONRPCResponse):
                self._handshake = {method: request} | self._handshake
        await self._tell(message=text.rstrip("\n"))

    async def flush(self) -> None:
        """Nothing is held back."""

    async def complain(self, trouble: str) -> None:
        await self._tell(complaint=f"cuelight: {one_line(trouble, 1000)}")

    async def show_signs_of_life(self) -> None:
        while True:
            await self._has_work.wait()
            await anyio.sleep(HEARTBEAT)
            if self._is_awaited:
                await self._tell()
            else:
                self._has_work = anyio.Event()

    @property
    def _is_awaited(self) -> bool:
        return any(method != _UNENDING for method, _ in self._unanswered.values())

    def _note(self, text: str) -> None:
        match _read(text):
            case JSONRPCRequest(id=number, method=method):
                self._unanswered[number] = method, text
                self._has_work.set()
            case JSONRPCNotification(method="notifications/initialized"):
                self._handshake["initialized"] = text
            case JSONRPCNotification(
                method="notifications/cancelled", params={"requestId": int() | str() as number}
            ):
                self._unanswered.pop(number, None)

    async def _tell(self, taken: int = 0, message: str = "", complaint: str = "") -> None:
        handshake = list(self._handshake.values()) if "initialize" in self._handshake else []
        memo = msgspec.json.encode(_Memo(handshake, [text for _, text in self._unanswered.values()]))
        line = b"%d\t%d\t%b\t%b\t%b\n" % (taken, self._is_awaited, memo, message.encode(), complaint.encode())
        async with self._sending:
            await self._stream.send(line)


def _read(text: str) -> JSONRPCMessage | None:
    with suppress(ValidationError):  # The SDK refuses it too, and says why.
        return jsonrpc_message_adapter.validate_json(text, by_name=False)
    return None
