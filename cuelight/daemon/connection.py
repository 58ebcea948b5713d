"""One client of the agent socket: framing, limits, heartbeats, and where it really is."""

import asyncio
import logging
import os
from collections.abc import Callable
from contextlib import suppress

import psutil

from cuelight import transport, wire
from scenes.messages import Message

log = logging.getLogger("cuelight")

LARGEST_BACKLOG = 1 << 20
MISSED_HEARTBEATS = 3
SLOW_SECONDS = 10  # to finish the first message, or to collect the last

Reader = Callable[[bytes], None]


class Connection(asyncio.Protocol):
    """A protocol and not a stream, because a hook's round trip is paid for on every tool call."""

    def __init__(self, everyone: set["Connection"], opened: Callable[["Connection", bytes], None]) -> None:
        self.on_close: Callable[[], None] | None = None
        self._everyone = everyone
        self._buffer = bytearray()
        self._searched = 0
        self._heartbeat = b""
        self._silent_for, self._allowed_silence = 0, SLOW_SECONDS
        self.read_lines(lambda line: opened(self, line), wire.LARGEST_HELLO)

    def read_lines(self, reader: Reader, limit: int) -> None:
        self._reader, self._limit = reader, limit
        self._count: int | None = None

    def read_exactly(self, count: int, reader: Reader) -> None:
        self._reader, self._count = reader, count

    def keep_open(self, heartbeat: bytes = b"") -> None:
        """With a heartbeat, the client must show within three of them that it is still there."""
        self._heartbeat, self._silent_for = heartbeat, 0
        self._allowed_silence = MISSED_HEARTBEATS if heartbeat else 0

    def wind_down(self) -> None:
        self._heartbeat, self._silent_for, self._allowed_silence = b"", 0, SLOW_SECONDS

    def pulse(self) -> None:
        """Call once a second. Counting calls, not time, means that our own stall drops nobody."""
        self._silent_for += 1
        if 0 < self._allowed_silence < self._silent_for:
            self.abort()
        elif self._heartbeat:
            self.write(self._heartbeat)

    def write(self, data: bytes) -> None:
        if self._transport.get_write_buffer_size() > LARGEST_BACKLOG:
            log.warning("Dropped a client that does not read")
            self._transport.abort()
        elif not self._transport.is_closing():
            self._transport.write(data)

    def finish(self, last: Message | bytes) -> None:
        self.write(last if isinstance(last, bytes) else wire.line(last))
        self.wind_down()
        self._transport.close()

    def refuse(self, reason: str) -> None:
        log.warning("Refused: %s", reason)
        self.finish(wire.Error(reason))
        self._closed()

    def abort(self) -> None:
        self._transport.abort()
        self._closed()

    def local_process(self, claimed_pid: int, host: str) -> psutil.Process | None:
        """The client, if the kernel agrees that it is this process here and not the end of a tunnel."""
        if not host and claimed_pid == self._peer_pid:
            with suppress(psutil.Error):
                process = psutil.Process(claimed_pid)
                return None if process.name() == "ssh" else process
        return None

    def connection_made(self, transport_: asyncio.BaseTransport) -> None:
        assert isinstance(transport_, asyncio.Transport)
        self._transport = transport_
        self._peer_pid = transport.peer_pid(transport_.get_extra_info("socket"))
        self._everyone.add(self)

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        if self._heartbeat:
            self._silent_for = 0
        while not self._transport.is_closing() and (piece := self._next_piece()) is not None:
            self._reader(piece)

    def connection_lost(self, error: Exception | None) -> None:
        self._everyone.discard(self)
        self._closed()
        self._buffer.clear()
        self.read_lines(lambda line: None, 0)  # breaks the cycle, so a payload is freed at once

    def _closed(self) -> None:
        on_close, self.on_close = self.on_close, None
        if on_close:
            on_close()

    def _next_piece(self) -> bytes | None:
        size = self._count
        if size is None:
            size = self._buffer.find(b"\n", self._searched) + 1 or len(self._buffer) + 1
            self._searched = len(self._buffer)
            if size > self._limit + 1:
                self.refuse(f"a line is over the limit of {self._limit >> 20} MiB")
                return None
        if size > len(self._buffer):
            return None
        with memoryview(self._buffer) as view:
            piece = bytes(view[:size])
        del self._buffer[:size]
        self._searched = 0
        return piece


def host_of(host: str, hostname: str, is_here: Callable[[], object]) -> str:
    """Empty for this machine, whose own name may change while an agent runs."""
    return host or ("" if hostname in ("", os.uname().nodename) or is_here() else hostname)
