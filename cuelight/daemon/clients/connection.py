"""One client of the agent socket: framing, limits, heartbeats, and where it really is.

What a client sends is cut into messages. They are handled one at a time, in order, when it is this
client's turn, and its going away is handled after the last of them.
"""

import logging
import os
import socket
import sys
from collections.abc import Callable

import psutil

from cuelight.daemon.clients.framing import Framer
from cuelight.daemon.clients.link import Link
from cuelight.daemon.clients.pool import MOST_BUFFERED, Clients
from cuelight.daemon.system import DaemonSystem
from cuelight.protocol import wire
from scenes.messages import Message
from scenes.model import HOST_MARK

log = logging.getLogger("cuelight")

ALWAYS_BUFFERED = 16 << 10  # A message this small passes whatever the others hold.
LARGEST_IN_ONE_TURN = 64 << 10
LARGEST_BACKLOG = 1 << 20
LONGEST_HOST = 512
MISSED_HEARTBEATS = 3
TIMEOUT = 10  # A client has so long to send its first message, or to read its last.


class Connection:
    def __init__(self, clients: "Clients[Connection]", accepted: socket.socket, system: DaemonSystem) -> None:
        self.on_close: Callable[[], None] | None = None
        self._clients, self._system = clients, system
        self._buffer = Framer()
        self._counted = 0
        self._is_busy = False  # It is waiting for its turn.
        self._second_step: Callable[[], None] | None = None
        self._has_left = self._is_dismissed = False
        self._heartbeat, self._can_wait = b"", False
        self._silent_for, self._allowed_silence = 0, TIMEOUT
        self._link, self._descriptor = Link(accepted, self), accepted.fileno()
        self._peer_pid = system.peer_pid(accepted)
        self._place = system.place_of(self._peer_pid)
        self._pinned = ""  # the host that a shared socket has named for it

    def open(self) -> None:
        """Call once it has been told how to read its first message."""
        self._clients.connections[self] = None
        if self._clients.have_room_for(self._descriptor):
            self._link.read()
        else:
            self.refuse("too many connections are open")

    def read_lines(self, handle: Callable[[bytes], None], limit: int) -> None:
        self._handle, self._limit = handle, limit
        self._count: int | None = None

    def read_exactly(self, count: int, handle: Callable[[bytes], None]) -> None:
        self._handle, self._count = handle, count

    def ignore_input(self) -> None:
        self.read_lines(lambda line: None, wire.LARGEST_LINE)

    def act_on(self, data: bytes, action: Callable[[], None]) -> None:
        """Call after decoding a message. A large one has used up its turn, and is acted on in the next."""
        if len(data) > LARGEST_IN_ONE_TURN:
            self._second_step = action
        else:
            action()

    def keep_open(self, heartbeat: bytes = b"", can_wait: bool = False) -> None:
        """With a heartbeat, the client must show within three of them that it is still there.

        If what it says can wait, that is read with the next heartbeat, and so wakes nobody.
        """
        self._heartbeat, self._silent_for, self._can_wait = heartbeat, 0, can_wait
        self._allowed_silence = MISSED_HEARTBEATS if heartbeat else 0

    def expect_close(self) -> None:
        self._heartbeat, self._silent_for, self._allowed_silence = b"", 0, TIMEOUT
        if self._can_wait:
            self._can_wait = False
            self._link.resume_reading()

    def tick(self) -> None:
        """Call once a second. Counting calls, not time, means that our own stall drops nobody."""
        if self._can_wait and not self._link.is_closing:
            self._link.read()
        if not self._is_busy:
            self._silent_for += 1
        if 0 < self._allowed_silence < self._silent_for:
            self.abort()
        else:
            self.write(self._heartbeat)

    def write(self, data: bytes) -> None:
        is_behind = len(self._link.unsent) > LARGEST_BACKLOG
        if data:
            self._link.write(data)
        if not self._has_room() or (data and is_behind):
            log.warning("Dropped a client that does not read")
            self.cut_off()

    def finish(self, last: Message | bytes) -> None:
        self._is_dismissed = True
        self._buffer = Framer()
        self.write(last if isinstance(last, bytes) else wire.line(last))
        self.expect_close()
        self._link.close()

    def refuse(self, reason: str) -> None:
        log.warning("Refused: %s", reason)
        self.finish(wire.Error(reason))
        self._closed()

    def cut_off(self) -> None:
        self._is_dismissed = True
        self._link.abort()

    def abort(self) -> None:
        self.cut_off()
        self._closed()

    @property
    def is_unplaced(self) -> bool:
        """The process that connected had gone before we could see where it was."""
        return self._place is None and not self._pinned

    def host(self, claimed_pid: int, host: str, hostname: str) -> str:
        """Whose rows it gets. Only a client on this machine is believed, and can get the empty one."""
        if self._pinned:
            return self._pinned
        is_elsewhere = hostname and hostname != os.uname().nodename  # Ours may change while an agent runs.
        name = host or (hostname if is_elsewhere and not self.local_process(claimed_pid, host) else "")
        if self._place:
            return f"{name or ('remote' if self._place == 'ssh' else 'container')}{HOST_MARK}{self._place}"
        return name

    def pin(self, host: str) -> bool:
        """Returns whether the name will do. If a host passes its socket on, both are named."""
        host = host.partition(HOST_MARK)[0] if self._pinned else host
        self._pinned = f"{host} via {self._pinned}" if self._pinned else self.host(0, host, "")
        return bool(host) and len(self._pinned) <= LONGEST_HOST

    def local_process(self, claimed_pid: int, host: str) -> psutil.Process | None:
        """The client, if the kernel agrees that it is this process here and not the end of a tunnel."""
        is_here = not (host or self._pinned or self._place) and claimed_pid == self._peer_pid
        return self._system.process(claimed_pid) if is_here else None

    def has_ended_here(self, claimed_pid: int) -> bool:
        """Whether the client was that process on this machine, and has gone before we got round to it."""
        if self._peer_pid is None:  # macOS names only a client that is still connected.
            return sys.platform == "darwin"
        return claimed_pid == self._peer_pid and not self.local_process(claimed_pid, "")

    def data_received(self, data: bytes) -> None:
        if self._heartbeat:
            self._silent_for = 0
            if data == self._heartbeat and self._count is None and not (self._is_busy or len(self._buffer)):
                self._await_more()  # An echo says nothing else, so it needs no turn.
                return
        self._buffer.add(data)
        if not self._has_room():
            self.refuse(f"over {MOST_BUFFERED >> 20} MiB of messages are on their way")
        elif self._is_busy and len(self._buffer.unread) > ALWAYS_BUFFERED:
            self._link.pause_reading()
        self._ask_for_turn()

    def eof_received(self) -> None:
        self._has_left = True
        self._ask_for_turn()

    def link_closed(self) -> None:
        self._clients.connections.pop(self, None)
        self.eof_received()

    def _ask_for_turn(self) -> None:
        if not self._is_busy:
            self._is_busy = True
            self._clients.soon(self._peer_pid, self._take_turn)

    def _take_turn(self) -> None:
        step, self._second_step = self._second_step, None
        if self._is_dismissed:
            self._end_turn()
            return
        if step:
            self._clients.soon(self._peer_pid, self._take_turn)
            step()
            return
        size, data = self._buffer.take(self._count)
        if self._count is None and size > self._limit + 1:
            self.refuse(f"a line is over the limit of {self._limit >> 20} MiB")
            self._end_turn()
        elif data is None:
            self._end_turn()
        else:
            self._clients.soon(self._peer_pid, self._take_turn)
            self._handle(data)

    def _end_turn(self) -> None:
        self._is_busy = False
        if self._has_left:
            self.finish(b"")
            self.ignore_input()  # This breaks a cycle, and so frees its request at once.
            self._closed()
        else:
            self._has_room()
            self._await_more()

    def _await_more(self) -> None:
        if self._can_wait:
            self._link.pause_reading()
        else:
            self._link.resume_reading()

    def _has_room(self) -> bool:
        """Also brings this connection's share of the total up to date."""
        held = len(self._buffer) + len(self._link.unsent)
        has_grown = held > self._counted and held > ALWAYS_BUFFERED
        self._clients.buffered += held - self._counted
        self._counted = held
        return self._clients.buffered <= MOST_BUFFERED or not has_grown

    def _closed(self) -> None:
        on_close, self.on_close = self.on_close, None
        if on_close:
            on_close()
