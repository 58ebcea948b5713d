"""The daemon's end of a lease: a row for as long as the connection is open, or its agent is seen to run."""

import os
from collections import deque
from collections.abc import Callable
from functools import partial
from weakref import WeakSet

import psutil

from cuelight.daemon.clients.connection import Connection
from cuelight.daemon.hub import Hub
from cuelight.daemon.routers import Routers
from cuelight.protocol import wire
from hooks.processes import is_stopped
from hooks.routing.launchers import Launcher, first_lease
from hooks.sessions.feed import Observed
from scenes.events import Leased, Released, Said
from scenes.messages import LOST, End, Order, Source
from scenes.model import NO_ROW, AgentId
from scenes.rows import Row
from scenes.words.text import one_line
from surface.clock import now

LONGEST_CAPTION = 200
MOST_NEEDED_FILES = 32
REMEMBERED_SESSIONS = 64
PING = wire.line(wire.Ping())


class Leases:
    def __init__(self, hub: Hub, routers: Routers) -> None:
        self.hub, self.routers = hub, routers
        self.held: dict[AgentId, _Lease] = {}
        self.out_of_sight: WeakSet[Row] = WeakSet()  # Their terminals may show other conversations.
        self.demos: set[Source] = set()
        self.demo_rows = WeakSet[Row]()  # A row can outlast its lease.
        self._kept_out: dict[Connection, AgentId] = {}  # stand-ins, each with its conversation
        self.on_needs: Callable[[], None] = lambda: None
        hub.on_row.append(self._show)

    def open(self, connection: Connection, hello: wire.LeaseHello, host: str) -> None:
        agent = AgentId(host, hello.kind, hello.id)
        if hello.stands_in_for and self._is_reported(wanted := agent._replace(session=hello.stands_in_for)):
            self._keep_out(connection, hello, wanted)
            return
        if earlier := self.held.get(agent):  # Its earlier connection has died without a word.
            earlier.connection.abort()
        for guest in [each for at, each in self.held.items() if (at.host, each.within) == (host, hello.id)]:
            guest.connection.abort()  # It reached a new daemon before its launcher did, and will try again.
        session = agent._replace(session=hello.session) if hello.session else None
        if session and not hello.stands_in_for:  # One may be in the very row that this asks for.
            self.displace_stand_ins(session)
        process = connection.local_process(hello.pid, hello.host)
        terminal = hello.terminal if process else None
        launcher = Launcher(agent, hello.pid if process else None)
        if not (session and self.hub.board.rows.find(session)):
            session = self.routers.of(hello.kind).session_for(launcher) or session
        index = None if hello.row is None else hello.row - 1
        self.hub.apply(Leased(agent, index, session, terminal, hello.describe))
        if not (row := self.hub.board.rows.find(agent)):
            connection.finish(wire.Error(NO_ROW))
            return
        self.out_of_sight.discard(row)
        self.held[agent] = _Lease(self, connection, hello, launcher, process)
        if hello.demo and process:
            self.demos.add(self.held[agent].obey)
            self.demo_rows.add(row)

    def displace_stand_ins(self, conversation: AgentId) -> None:
        """Each connects again, and is then kept out."""
        for held in [each for each in self.held.values() if each.stands_in_for == conversation]:
            held.stays = False
            held.connection.abort()

    def expect_all_to_close(self) -> None:
        """The daemon is quitting, and their agents run on."""
        for held in self.held.values():
            held.stays = False

    def end_further_rows(self, first: AgentId, end: End) -> None:
        """A terminal's other conversations end as its own does, whether or not they are still connected."""

        def is_further(name: AgentId) -> bool:
            return name != first and name._replace(session=first_lease(name.session)) == first

        for name in [name for row in self.hub.board.rows for name in row.names if is_further(name)]:
            if held := self.held.get(name):
                held.finish(end)
            else:
                self.hub.apply(Said(name, end))

    def recall_stand_ins(self) -> None:
        for connection, conversation in list(self._kept_out.items()):
            if not self._is_reported(conversation):
                del self._kept_out[connection]
                connection.finish(wire.Error(wire.RECALLED))

    def _is_reported(self, conversation: AgentId) -> bool:
        return any(conversation in each.covered for each in self.held.values())

    def _keep_out(self, connection: Connection, hello: wire.LeaseHello, conversation: AgentId) -> None:
        def forget() -> None:
            self._kept_out.pop(connection, None)

        self._kept_out[connection], connection.on_close = conversation, forget
        connection.ignore_input()
        connection.keep_open(PING if hello.heartbeat else b"")

    def process_of(self, row: Row) -> psutil.Process | None:
        """That of its launcher, if it has one on this machine."""
        held = self.held.get(row.lease) if row.lease else None
        return held.process if held else None

    def is_suspended(self, source: Source | None) -> bool:
        """Whether this is a launcher's, and Ctrl-Z has stopped that."""
        return any(
            each.obey == source and each.process and is_stopped(each.process) for each in self.held.values()
        )

    def needed_files(self) -> set[str]:
        return set[str]().union(*(each.needs for each in self.held.values()))

    def tell_of_missing_files(self) -> None:
        """Most launchers need the same few. One that is suspended is told only once."""
        missing = {path for path in self.needed_files() if not os.path.lexists(path)}
        for each in self.held.values():
            if each.needs & missing and not each.owes_a_pong:
                each.owes_a_pong = True
                each.connection.write(PING)

    def _show(self, row: Row) -> None:
        if row.lease and (held := self.held.get(row.lease)):
            held.show(row)


class LeaseClient:
    """A lease or a guest: a connection that brings news, and takes orders back."""

    description: str  # for a refusal, such as "on a lease"

    def __init__(self, connection: Connection, hello: wire.LeaseHello) -> None:
        self.connection = connection
        connection.on_close = self._closed
        connection.read_lines(self._read, wire.LARGEST_LINE)
        connection.keep_open(PING if hello.heartbeat else b"")

    def obey(self, order: Order) -> None:
        self.connection.write(wire.line(order))

    def _hear(self, message: wire.Upward) -> None:
        raise NotImplementedError

    def _closed(self) -> None:
        raise NotImplementedError

    def _read(self, line: bytes) -> None:
        try:
            message = wire.read_upward(line)
        except ValueError as error:
            self.connection.refuse(f"a bad message {self.description}: {error}")
            return
        if isinstance(message, wire.Error):
            self.connection.write(wire.line(message))
        elif message:
            self.connection.act_on(line, partial(self._hear, message))


class _Lease(LeaseClient):
    description = "on a lease"

    def __init__(
        self,
        leases: Leases,
        connection: Connection,
        hello: wire.LeaseHello,
        launcher: Launcher,
        process: psutil.Process | None,
    ) -> None:
        super().__init__(connection, hello)
        self.process, self.within, self.stays = process, hello.within, hello.stays
        self._leases, self._hub, self._router = leases, leases.hub, leases.routers.of(hello.kind)
        self._launcher, self._agent = launcher, launcher.lease
        self._shown: wire.RowUpdate | None = None
        self.needs: set[str] = set()
        self.owes_a_pong = False
        self.stands_in_for = hello.stands_in_for and self._agent._replace(session=hello.stands_in_for)
        self.covered = deque[AgentId](maxlen=REMEMBERED_SESSIONS)  # It still reports those that it has left.
        self._router.add_launcher(launcher)

    def show(self, row: Row) -> None:
        view = self._hub.board.view(row, now())
        session, name = row.conversation.session, view.name if row.label or row.cwd else ""
        shown = wire.RowUpdate(
            view.row, session, view.place, view.accent, view.label, view.asking, name, view.brief, view.unread
        )
        if shown != self._shown:
            self._shown = shown
            self.connection.write(wire.line(shown))

    def finish(self, end: End) -> None:
        self.connection.on_close = None
        self._end(end)
        self.connection.finish(b"")

    def _hear(self, message: wire.Upward) -> None:
        match message:
            case wire.Session(session_id, covers, attached):
                conversation = self._agent._replace(session=session_id)
                if attached:
                    self.covered.append(conversation)
                    self._leases.displace_stand_ins(conversation)
                self._router.show_session(self._launcher, session_id, covers)
            case Observed():
                self._router.observe(self._launcher, message)
            case wire.Caption() if self.obey in self._leases.demos:
                self._show_caption(message)
            case wire.Needs(path) if self.process and len(self.needs) < MOST_NEEDED_FILES:
                self.needs.add(path)
                self._leases.on_needs()
            case wire.Hidden(is_hidden) if row := self._hub.board.rows.find(self._agent):
                (self._leases.out_of_sight.add if is_hidden else self._leases.out_of_sight.discard)(row)
            case wire.Pong() if self.owes_a_pong:
                self.owes_a_pong = False
                self._leases.on_needs()  # It may have failed to make the file.
            case wire.Pong() | wire.Caption() | wire.Needs() | wire.Hidden():
                pass
            case End():
                self._leases.end_further_rows(self._agent, message)
                self.finish(message)
            case _:
                self._hub.apply(Said(self._agent, message, self.obey))

    def _show_caption(self, caption: wire.Caption) -> None:
        self._hub.caption = one_line(caption.text, LONGEST_CAPTION)
        self._hub.screen_caption = one_line(caption.for_a_screen or caption.text, LONGEST_CAPTION)
        self._hub.announce_change()

    def _closed(self) -> None:
        self._end(LOST if self.stays else End())

    def _end(self, end: End) -> None:
        del self._leases.held[self._agent]
        self._leases.recall_stand_ins()
        if self._router.remove_launcher(self._launcher):
            self._hub.apply(Released(self._agent))
        else:
            self._hub.apply(Said(self._agent, end, self.obey))
        if self.obey in self._leases.demos:
            self._leases.demos.remove(self.obey)
            self._show_caption(wire.Caption(""))
