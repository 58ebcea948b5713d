"""Marks a result or a failure as seen, once its pane has been in front of someone in tmux for a while.

A key is the only sign that someone is there. So tmux is asked only while something is unseen and keys are
coming. Otherwise we watch the time at which each client's terminal was last read.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from weakref import WeakKeyDictionary

import anyio

from cuelight.daemon.hub import Hub
from cuelight.daemon.system import DaemonSystem
from cuelight.daemon.terminals import tmux
from cuelight.daemon.terminals.finder import Finder
from scenes.events import Seen
from scenes.model import Terminal
from scenes.rows import Row
from surface.clock import now

SEEN_AFTER = 2.0
IN_USE_FOR = 10.0  # seconds after a key; Linux notes a terminal's input only every 8 s
WHILE_IN_USE, WHILE_AT_REST = 1.0, 20.0  # seconds between two looks; the second finds a client that is new
TIMEOUT = 2.0


@dataclass
class _Unseen:
    ended_at: float
    terminal: Terminal
    must_leave_first: bool  # It has been marked unread, perhaps with its pane in front.
    in_front_since: float = inf


@dataclass
class _Server:
    clients: list[tmux.Client] = field(default_factory=list)
    stamps: list[object] = field(default_factory=list)
    look_at: float = -inf


class Watching:
    def __init__(self, hub: Hub, finder: Finder, system: DaemonSystem) -> None:
        self._hub, self._finder, self._system = hub, finder, system
        self._unseen: WeakKeyDictionary[Row, _Unseen] = WeakKeyDictionary()
        self._last_seen: WeakKeyDictionary[Row, float] = WeakKeyDictionary()  # when that turn ended
        self._servers: dict[str, _Server] = {}
        self._has_work = anyio.Event()
        hub.on_row.append(self._follow)

    async def run(self) -> None:
        while True:
            await self._has_work.wait()
            await self._hub.beat()
            paths = {each.terminal.tmux_socket for row, each in self._unseen.items() if row.names}
            self._servers = {path: self._servers.get(path, _Server()) for path in paths}
            if not paths:
                self._has_work = anyio.Event()
            for path, server in self._servers.items():
                if now() >= server.look_at or self._stamps(path, server) != server.stamps:
                    await self._look(path, server)

    def _follow(self, row: Row) -> None:
        known = self._unseen.get(row)
        if not row.is_unseen:
            self._unseen.pop(row, None)
            self._last_seen[row] = row.ended_at if row.turn else -inf
        elif not (known and known.ended_at == row.ended_at):
            terminal = self._finder.terminal_of(row)
            if terminal and terminal.tmux_socket:
                self._unseen[row] = _Unseen(row.ended_at, terminal, self._last_seen.get(row) == row.ended_at)
                self._has_work.set()

    def _stamps(self, path: str, server: _Server) -> list[object]:
        """tmux changes the mode of its socket when the first client attaches."""
        return [self._system.use_of(each) for each in (path, *(client.name for client in server.clients))]

    async def _look(self, path: str, server: _Server) -> None:
        began, server.clients = now(), []
        with anyio.move_on_after(TIMEOUT), suppress(*tmux.FAILURES):
            server.clients = await tmux.clients_of(path)
        server.stamps = self._stamps(path, server)
        in_use = [each for each in server.clients if abs(self._hub.wall_time() - each.activity) <= IN_USE_FOR]
        server.look_at = began + (WHILE_IN_USE if in_use else WHILE_AT_REST)
        in_front = {(each.pane, each.pane_tty) for each in in_use if each.shows_pane}
        for row, unseen in list(self._unseen.items()):
            terminal = unseen.terminal
            if terminal.tmux_socket != path or not row.names or row.ended_at != unseen.ended_at:
                continue
            if not (
                (terminal.tmux_pane, terminal.tty) in in_front and self._finder.is_on_screen(row, terminal)
            ):
                unseen.must_leave_first, unseen.in_front_since = False, inf
            elif not unseen.must_leave_first:
                unseen.in_front_since = min(unseen.in_front_since, began)
                if began >= unseen.in_front_since + SEEN_AFTER:
                    self._hub.apply(Seen(row.conversation))
