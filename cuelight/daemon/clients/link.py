"""The sockets under the daemon's connections.

A hook connects, sends everything at once, and is answered at once. asyncio's transports spend a task and
several turns of the loop on that, which is more than the hook's own work. A link reads as soon as it is
accepted, and asks the loop to watch it only if it has to wait.
"""

import asyncio
import logging
import socket
from collections.abc import Callable
from typing import Protocol

log = logging.getLogger("cuelight")

ACCEPTED_AT_ONCE = 16
READ_AT_ONCE = 64 << 10  # The allocator asks the kernel for anything much larger, on every read.
RETRY_ACCEPTING = 1.0


class Receiver(Protocol):
    def data_received(self, data: bytes) -> None: ...

    def eof_received(self) -> None:
        """The client sends no more, though it may still be listening."""

    def link_closed(self) -> None: ...


class Link:
    def __init__(self, accepted: socket.socket, receiver: Receiver) -> None:
        accepted.setblocking(False)
        self.is_closing = False
        self.unsent = bytearray()
        self._socket, self._receiver, self._loop = accepted, receiver, asyncio.get_running_loop()
        self._is_reading = self._is_at_eof = False

    def read(self) -> None:
        """Hands over what has arrived. After that the receiver says whether to go on, by `resume_reading`."""
        try:
            data = self._socket.recv(READ_AT_ONCE)
        except BlockingIOError:
            self.resume_reading()
        except OSError:
            self.abort()
        else:
            if data:
                self._receiver.data_received(data)
            else:
                self._is_at_eof = True
                self.pause_reading()
                self._receiver.eof_received()

    def resume_reading(self) -> None:
        if not (self._is_reading or self._is_at_eof or self.is_closing):
            self._is_reading = True
            self._loop.add_reader(self._socket.fileno(), self.read)

    def pause_reading(self) -> None:
        if self._is_reading:
            self._is_reading = False
            self._loop.remove_reader(self._socket.fileno())

    def write(self, data: bytes) -> None:
        if self.is_closing:
            return
        if self.unsent:
            self.unsent += data
        elif (sent := self._send(data)) < len(data) and not self.is_closing:
            self.unsent += memoryview(data)[sent:]
            self._loop.add_writer(self._socket.fileno(), self._send_more)

    def close(self) -> None:
        """The socket stays until everything has been sent."""
        self.is_closing = True
        self.pause_reading()
        if not self.unsent:
            self.abort()

    def abort(self) -> None:
        if self._socket.fileno() < 0:
            return
        self.is_closing = True
        self.pause_reading()
        if self.unsent:
            self.unsent = bytearray()
            self._loop.remove_writer(self._socket.fileno())
        self._socket.close()
        self._receiver.link_closed()

    def _send(self, data: bytes | bytearray) -> int:
        try:
            return self._socket.send(data)
        except BlockingIOError:
            return 0
        except OSError:
            self.abort()
            return 0

    def _send_more(self) -> None:
        if sent := self._send(self.unsent):
            del self.unsent[:sent]
            if not self.unsent:
                self._loop.remove_writer(self._socket.fileno())
                if self.is_closing:
                    self.abort()


class Acceptor:
    """Hands over each new socket until it is closed. The listener stays open, since a restart keeps it."""

    def __init__(self, listener: socket.socket, accept: Callable[[socket.socket], object]) -> None:
        listener.setblocking(False)
        self._listener, self._accept, self._loop = listener, accept, asyncio.get_running_loop()
        self._retry: asyncio.TimerHandle | None = None
        self._listen()

    def close(self) -> None:
        self._loop.remove_reader(self._listener)
        if self._retry:
            self._retry.cancel()

    def _listen(self) -> None:
        self._loop.add_reader(self._listener, self._accept_some)

    def _accept_some(self) -> None:
        for _ in range(ACCEPTED_AT_ONCE):
            try:
                accepted, _address = self._listener.accept()
            except (BlockingIOError, ConnectionAbortedError):
                return
            except OSError as error:  # We are out of descriptors or memory, and must not spin meanwhile.
                log.warning("A connection must wait: %s", error.strerror)
                self.close()
                self._retry = self._loop.call_later(RETRY_ACCEPTING, self._listen)
                return
            self._accept(accepted)
