"""The daemon's end of a lease: a row for as long as the connection is open."""

import psutil

from cuelight.daemon.clients.connection import Connection
from cuelight.daemon.conversations import Conversations
from cuelight.daemon.hub import Hub
from cuelight.protocol import wire
from hooks.decoding.worker import Unreadable
from hooks.processes import is_stopped
from hooks.registry import has_hooks
from hooks.routing.origin import Launcher
from hooks.sessions.feed import Located, Observed
from scenes.events import Joined, Leased, Released, Said
from scenes.messages import End, Order, Source
from scenes.model import MAX_AGENTS, AgentId
from scenes.rows import Row
from scenes.words.text import one_line
from surface.clock import now

LONGEST_CAPTION = 200

PING = wire.line(wire.Ping())


class Leases:
    def __init__(self, hub: Hub, conversations: Conversations) -> None:
        self.hub, self.conversations = hub, conversations
        self.held: dict[AgentId, _Held] = {}
        self.demos: set[Source] = set()
        hub.on_row.append(self._show)

    def open(self, connection: Connection, hello: wire.LeaseHello, host: str) -> None:
        agent = AgentId(host, hello.kind, hello.id)
        if earlier := self.held.get(agent):  # its link died without a word
            earlier.connection.abort()
        for guest in [
            each for name, each in self.held.items() if (name.host, each.within) == (host, hello.id)
        ]:
            guest.connection.abort()  # it reached a new daemon before its launcher did, and will try again
        session = agent._replace(session=hello.session) if hello.session else None
        process = connection.local_process(hello.pid, hello.host)
        terminal = hello.terminal if process else None
        launcher = Launcher(agent, hello.pid if process else None)
        if not (session and self.hub.board.rows.find(session)):
            session = self.conversations.identities.heard_before(launcher) or session
        self.hub.apply(Leased(agent, None if hello.row is None else hello.row - 1, session, terminal))
        if not self.hub.board.rows.find(agent):
            connection.finish(wire.Error(f"no row for another agent: the limit is {MAX_AGENTS}"))
            return
        self.conversations.identities.launchers[agent] = launcher
        self.held[agent] = _Held(self, connection, launcher, process)
        self.held[agent].within = hello.within
        if hello.demo and process:
            self.demos.add(self.held[agent].obey)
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

    def _show(self, row: Row) -> None:
        if row.lease and (held := self.held.get(row.lease)):
            held.show(row)


class _Held:
    def __init__(
        self, leases: Leases, connection: Connection, launcher: Launcher, process: psutil.Process | None
    ) -> None:
        self.connection, self.process = connection, process
        self.within: str | None = None
        self._identities = leases.conversations.identities
        self._leases, self._hub, self._conversations = leases, leases.hub, leases.conversations
        self._launcher, self._agent = launcher, launcher.lease
        self._shown: wire.RowUpdate | None = None
        connection.on_close = lambda: self._end(End())
        connection.read_lines(wire.read_upward, self._heard, wire.LARGEST_PAYLOAD)

    def show(self, row: Row) -> None:
        view = self._hub.board.view(row, now())
        session, name = row.conversation.session, view.name if row.label or row.cwd else ""
        shown = wire.RowUpdate(
            view.row, session, view.place, view.accent, view.label, view.asking, name, view.brief
        )
        if shown != self._shown:
            self._shown = shown
            self.connection.write(wire.line(shown))

    def obey(self, order: Order) -> None:
        self.connection.write(wire.line(order))

    def _heard(self, message: wire.Upward | wire.Error | Unreadable | None) -> None:
        match message:
            case Unreadable(reason):
                self.connection.refuse(f"a bad message on a lease: {reason}")
            case wire.Error():
                self.connection.write(wire.line(message))
            case wire.Session(session_id, covers):
                session = self._identities.name_for(
                    self._agent._replace(session=session_id), self._agent.session
                )
                self._hub.apply(Joined(session, self._agent))
                if covers:
                    self._identities.cover(session)
                else:
                    self._identities.covered.discard(session)
            case Observed():
                self._conversations.observe(self._launcher, message)
            case Located(terminal, worker) if has_hooks(self._agent.kind):
                self._identities.locate(self._launcher, terminal, worker)
            case wire.Caption(text) if self.obey in self._leases.demos:
                self._show_caption(text)
            case wire.Pong() | wire.Caption() | Located() | None:
                pass
            case End():
                self.connection.on_close = None
                self._end(message)
                self.connection.finish(b"")
            case _:
                self._hub.apply(Said(self._agent, message, self.obey))

    def _show_caption(self, text: str) -> None:
        self._hub.caption = one_line(text, LONGEST_CAPTION)
        self._hub.announce_change()

    def _end(self, end: End) -> None:
        del self._leases.held[self._agent]
        del self._identities.launchers[self._agent]
        if self._identities.outlives(self._launcher):
            self._hub.apply(Released(self._agent))
        else:
            self._hub.apply(Said(self._agent, end, self.obey))
        if self.obey in self._leases.demos:
            self._leases.demos.remove(self.obey)
            self._show_caption("")
