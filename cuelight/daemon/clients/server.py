"""The agent socket: reads each connection's first line, and hands it to whoever deals with that."""

import logging
import socket
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import msgspec
import psutil

from cuelight.daemon.clients.connection import Connection
from cuelight.daemon.clients.guests import Guests
from cuelight.daemon.clients.leases import Leases
from cuelight.daemon.clients.link import Acceptor
from cuelight.daemon.clients.pool import Clients
from cuelight.daemon.clients.relay_call import NO_DECISION, RelayCall
from cuelight.daemon.system import DaemonSystem
from cuelight.person import sign_of_an_agent
from cuelight.protocol import replies, wire
from cuelight.settings import Settings
from cuelight.status import lines
from hooks.decoding.cutter import PIECE
from hooks.decoding.relay_context import read_context
from scenes.events import Next, Said
from scenes.messages import Describe, End, Progress, Report
from scenes.model import BUSY, NO_ROW, AgentId, State

log = logging.getLogger("cuelight")

_GONE = "the process that opened a connection has gone; it must wait for its reply"


@dataclass
class Controls:
    """What the daemon as a whole does for a client."""

    settings: Callable[[], Settings]
    status: Callable[[str], replies.Snapshot]  # for that host
    quit: Callable[[], None]
    restart: Callable[[Callable[[replies.Reply], None]], None]
    pad: Callable[[bool, Callable[[replies.Reply], None]], None]
    reclaim: Callable[[], None]
    may_be_mounted: bool  # The socket is not in its usual folder, so a container may have it.


class Server:
    def __init__(
        self,
        leases: Leases,
        controls: Controls,
        system: DaemonSystem,
        read: Callable[[Connection, wire.ReadingHello, str], None],
        draw: Callable[[Connection, Callable[[], replies.Snapshot], wire.Screen], None],
    ) -> None:
        self._read, self._draw = read, draw
        self._hub, self._routers, self._controls = leases.hub, leases.routers, controls
        self._leases, self._guests, self._system = leases, Guests(leases), system
        self._clients = Clients[Connection]()

    async def serve(self, listener: socket.socket) -> None:
        clients = self._clients
        self._acceptor = Acceptor(listener, self._connect)
        try:
            while True:
                await self._hub.beat()
                await self._hub.beat()
                for connection in clients.connections:
                    clients.soon(None, connection.tick)
        finally:
            self._acceptor.close()
            self._leases.expect_all_to_close()
            # All are cut off first. A hook that heard of its launcher's going would give up its request.
            connections = list(clients.connections)
            for connection in connections:
                connection.cut_off()
            for connection in connections:
                connection.abort()

    def move_to(self, listener: socket.socket) -> None:
        """The connections that are open stay so."""
        self._acceptor.close()
        self._acceptor = Acceptor(listener, self._connect)

    def _connect(self, accepted: socket.socket) -> None:
        connection = Connection(self._clients, accepted, self._system)
        connection.read_lines(partial(self._opened, connection), wire.LARGEST_LINE)
        connection.open()

    def _opened(self, connection: Connection, line: bytes) -> None:
        try:
            hello = wire.read_opening(line)
        except ValueError as error:
            connection.refuse(f"not a Cuelight message: {error}")
            return
        host = connection.host(hello.pid, hello.host, hello.hostname)
        match hello:
            case _ if hello.version != wire.VERSION:
                connection.refuse(
                    f"this daemon speaks version {wire.VERSION}; after an upgrade, run `cuelight restart`"
                )
            case wire.ViaHello() | wire.LeaseHello() | wire.StatusHello() if connection.is_unplaced:
                connection.refuse(_GONE)
            case wire.ReportHello() | wire.ProgressHello() if (
                connection.is_unplaced and self._controls.may_be_mounted
            ):
                connection.refuse(_GONE)
            case wire.RecapHello() | wire.ShowHello() | wire.SeenHello() if connection.is_unplaced:
                connection.refuse(_GONE)
            case wire.RecapHello() | wire.ShowHello() | wire.SeenHello():
                self._read(connection, hello, host)
            case wire.ViaHello():
                if not connection.pin(hello.host):
                    connection.refuse("a shared socket must name its host")
            case wire.HookHello() if hello.payload > wire.LARGEST_PAYLOAD:
                log.warning("Refused: a payload of %d bytes is over the limit of 16 MiB", hello.payload)
                connection.finish(NO_DECISION)
            case wire.HookHello():
                connection.read_exactly(hello.context, partial(self._hook, connection, hello))
            case wire.LeaseHello():
                if not self._guests.admit(connection, hello, host):
                    self._leases.open(connection, hello, host)
            case wire.ReportHello():
                connection.finish(self._report(AgentId(host, "script", hello.id), hello))
            case wire.ProgressHello():
                connection.finish(self._progress(connection, hello, host))
            case wire.StatusHello(form) if form:
                text = lines.FORMS[form](self._controls.status(host))
                connection.finish(f"={text}\n".encode(errors="replace"))
            case wire.StatusHello(screen=wire.Screen() as screen):
                self._draw(connection, partial(self._controls.status, host), screen)
            case wire.StatusHello():
                status = self._controls.status(host)
                connection.finish(msgspec.json.encode(status) + b"\n")  # `line` is slower.
            case _ if not connection.local_process(hello.pid, hello.host):
                connection.refuse("only a program on the daemon's own machine can do that")
            case wire.QuitHello():
                connection.write(wire.line(wire.Ok()))
                self._controls.quit()
            case wire.RestartHello():
                self._controls.restart(lambda reply: connection.write(wire.line(reply)))
                connection.ignore_input()
            case wire.ReclaimHello():
                self._controls.reclaim()
                connection.finish(wire.Ok())
            case wire.NextHello():
                connection.finish(self._next(connection.local_process(hello.pid, hello.host)))
            case wire.PadHello():
                connection.ignore_input()
                self._controls.pad(hello.lan, connection.finish)

    def _hook(self, connection: Connection, hello: wire.HookHello, context: bytes) -> None:
        if not self._routers.has_hooks(hello.kind):
            connection.refuse(f"no kind of agent is called {hello.kind!r}")
            return
        try:
            call = RelayCall(connection, read_context(context), self._controls.settings())
        except ValueError:
            connection.refuse("a hook comes from another version of Cuelight; upgrade it on every machine")
            return
        if hello.payload > PIECE:  # Reading it may take longer than the relay waits for a first sign.
            call.wait()
        self._routers.of(hello.kind)  # Loading it and reading the payload are too long for one turn.
        connection.read_exactly(hello.payload, partial(self._payload, connection, hello.kind, call))

    def _payload(self, connection: Connection, kind: str, call: RelayCall, data: bytes) -> None:
        def hear() -> None:
            router.hear(payload, call)
            call.wait()

        call.await_receipt()
        router = self._routers.of(kind)
        try:
            payload = router.payload_type.read(data)
        except ValueError as error:
            call.reply()
            log.warning("Ignored a %s payload: %s", kind, error)
            self._routers.note_unreadable(kind, str(error))
            return
        self._routers.troubles.pop(kind, None)
        connection.act_on(data, hear)

    def _next(self, caller: psutil.Process | None) -> replies.Reply:
        if sign := sign_of_an_agent(caller) if caller else "it has gone":
            return wire.Error(f"only a person can go to the next row, and {sign}")
        self._hub.apply(Next())
        return wire.Ok()

    def _report(self, agent: AgentId, report: wire.ReportHello) -> replies.Reply:
        if report.state is None:
            self._hub.apply(Said(agent, End()))
            return wire.Ok()
        label = report.label or ("" if self._hub.board.rows.find(agent) else report.id)
        self._hub.apply(Said(agent, Describe(label, report.cwd)))
        if not self._hub.board.rows.find(agent):
            return wire.Error(NO_ROW)
        self._hub.apply(Said(agent, Report(report.state, report.message)))
        return wire.Ok()

    def _progress(self, connection: Connection, hello: wire.ProgressHello, host: str) -> replies.Reply:
        try:
            progress = Progress(hello.done, hello.total, hello.step)
        except ValueError as error:
            return wire.Error(f"bad progress: {error}")
        if hello.id is None:
            agent = self._guests.row_above(connection, hello, host)
            if agent is None:
                return wire.Error("no launcher is above this program; name a row with an id")
        else:
            agent = AgentId(host, "script", hello.id)
        row = self._hub.board.rows.find(agent)
        if hello.id and not (row and (row.lease or row.reported in BUSY)):  # It is at work.
            opening = wire.ReportHello(hello.id, State.RUNNING, cwd=hello.cwd, version=hello.version)
            if isinstance(reply := self._report(agent, opening), wire.Error):
                return reply
        self._hub.apply(Said(agent, progress))
        return wire.Ok()
