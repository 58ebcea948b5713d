"""A model of the agent socket. Bytes cross it in order, each piece after a delay of its own."""

import socket
from collections import deque
from itertools import count

from tests.simulation.machine import Line


class Watched:
    """The loop calls its reader for as long as there is something to read."""

    _reader = None

    def watch(self, reader):
        self._reader = reader
        self.poll()

    def poll(self):
        if self._reader and self.is_readable:
            self.process.call_soon(self._read)

    def setblocking(self, blocks):
        pass

    def _read(self):
        if self._reader and self.is_readable:
            self._reader()
            self.poll()


class Listener(Watched):
    def __init__(self, process):
        self.process, self.waiting = process, deque()

    @property
    def is_readable(self):
        return bool(self.waiting)

    def accept(self):
        if not self.waiting:
            raise BlockingIOError
        return self.waiting.popleft(), ""


class Stream(Watched):
    _unread, _is_at_end = b"", False

    @property
    def is_readable(self):
        return bool(self._unread) or self._is_at_end

    def arrive(self, data=b""):
        """No data stands for the other end's going."""
        if not self._is_at_end:
            self._unread += data
            self._is_at_end = not data
            self.poll()

    def recv(self, size):
        if not self.is_readable:
            raise BlockingIOError
        data, self._unread = self._unread[:size], self._unread[size:]
        return data


class LeaseSocket(Stream, socket.socket):
    """A launcher's end of a connection. anyio takes it for a real socket, but it has no descriptor."""

    family, type = socket.AF_UNIX, socket.SOCK_STREAM

    def __init__(self, world, process):
        self.process, self.client = process, world.connect(process, self.arrive, self.arrive)

    def getpeername(self):
        return ""

    def send(self, data):
        self.client.send(bytes(data))
        return len(data)

    def close(self):
        self.client.hang_up()


class Socket(Stream):
    """The daemon's end of a connection."""

    def __init__(self, process, client):
        self.process, self.pid, self._client, self._is_cut = process, client.pid, client, False
        self._descriptor = next(each for each in count(3) if each not in process.sockets)
        process.sockets[self._descriptor] = self

    def cut(self):
        """Each end finds that the other has gone."""
        self.arrive(b"")
        self._tell(b"")
        self._is_cut = True

    def send(self, data):
        self._tell(data)
        return len(data)

    def close(self):
        del self.process.sockets[self._descriptor]
        self._descriptor = -1
        self.cut()

    def fileno(self):
        return self._descriptor

    def _tell(self, data):
        if not self._is_cut:
            self._client.deliver(data)


class Client:
    """The other end."""

    def __init__(self, listener, process, delay, on_data, on_close):
        self.pid, self._on_data, self._on_close = process.pid, on_data, on_close
        self._up, self._down = Line(listener.process, delay), Line(process, delay)
        self._has_hung_up = False
        self._socket = Socket(listener.process, self)
        listener.waiting.append(self._socket)
        listener.poll()

    def send(self, data):
        self._up.send(self._socket.arrive, data)

    def hang_up(self):
        self._has_hung_up = True
        self.send(b"")

    def deliver(self, data):
        self._down.send(self._read, data)

    def _read(self, data):
        if self._has_hung_up:
            return
        if data:
            self._on_data(data)
        else:
            self._on_close()
