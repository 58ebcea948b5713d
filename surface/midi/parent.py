"""The MIDI process's end of the pipe, on POSIX and on Windows."""

import io
import os
import select
import socket
import sys
import threading
from contextlib import suppress

import msgspec

from surface.clock import now
from surface.midi.pipe import Greeting, Upward

CHUNK = 1 << 16
FLUSH_TIMEOUT = 0.5


class Parent:
    def __init__(self) -> None:
        self.is_gone = False
        source, sink = os.dup(0), os.dup(1)
        os.dup2(2, 1)  # whatever a library prints must stay out of the pipe
        # On Windows a library can hang as it loads, while a thread is reading from standard input.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self._ends = _Bridge(source, sink) if sys.platform == "win32" else _Pipes(source, sink)
        self._wake_reader, self._wake_writer = socket.socketpair()
        self._wake_writer.setblocking(False)
        self._partial_line = b""

    def tell(self, message: Upward | Greeting) -> None:
        line, written = msgspec.json.encode(message) + b"\n", 0
        with suppress(OSError):
            written = 0 if self.is_gone else self._ends.output.write(line) or 0
        if written < len(line):  # nothing may follow a lost message, which could have been a second finger
            self.leave()

    def wake(self) -> None:
        with suppress(BlockingIOError):
            self._wake_writer.send(b".")

    def leave(self, *_: object) -> None:
        self.is_gone = True
        self.wake()

    def lines(self, until: float) -> list[bytes]:
        """Returns early when something has arrived, or another thread has woken us."""
        source, wake = self._ends.input.fileno(), self._wake_reader.fileno()
        ready = select.select([source, wake], [], [], max(0, until - now()))[0]
        if wake in ready:
            self._wake_reader.recv(CHUNK)
        if source not in ready:
            return []
        if (data := self._ends.input.read(CHUNK)) == b"":
            self.leave()
        *lines, self._partial_line = (self._partial_line + (data or b"")).split(b"\n")
        return lines

    def flush(self) -> None:
        self._ends.flush()


class _Pipes:
    """Writing never blocks, since a frozen parent must not keep us from darkening the device."""

    def __init__(self, source: int, sink: int) -> None:
        os.set_blocking(sink, False)
        self.input: io.RawIOBase = io.FileIO(source)
        self.output: io.RawIOBase = io.FileIO(sink, "w")

    def flush(self) -> None:
        pass


class _Bridge:
    """Windows can wait only on sockets, so two threads join the pipes to one."""

    def __init__(self, source: int, sink: int) -> None:
        self._near, self._far = socket.socketpair()
        for end in self._near, self._far:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._near.setblocking(False)
        self.input = self.output = self._near.makefile("rwb", buffering=0)
        threading.Thread(target=self._carry_in, args=[source], daemon=True).start()
        self._writer = threading.Thread(target=self._carry_out, args=[sink], daemon=True)
        self._writer.start()

    def flush(self) -> None:
        self._near.shutdown(socket.SHUT_WR)
        self._writer.join(FLUSH_TIMEOUT)

    def _carry_in(self, source: int) -> None:
        with suppress(OSError):
            while data := os.read(source, CHUNK):
                self._far.sendall(data)
        self._far.shutdown(socket.SHUT_WR)

    def _carry_out(self, sink: int) -> None:
        with suppress(OSError), open(sink, "wb") as output:
            while data := self._far.recv(CHUNK):
                output.write(data)
                output.flush()
