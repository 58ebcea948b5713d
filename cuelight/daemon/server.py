"""The agent socket: reads each connection's first line, and hands it to whoever deals with that."""

import asyncio
import logging
import socket
from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from cuelight import wire
from cuelight.daemon.connection import Connection, host_of
from cuelight.daemon.conversations import Conversations
from cuelight.daemon.hub import Hub
from cuelight.daemon.leases import Leases
from cuelight.daemon.relay_call import NO_DECISION, RelayCall
from scenes.events import Said
from scenes.messages import Describe, End, Report
from scenes.model import MAX_AGENTS, AgentId

log = logging.getLogger("cuelight")

_OPENING = msgspec.json.Decoder(wire.Opening)


@dataclass
class Controls:
    """What the daemon as a whole does for a client."""

    status: Callable[[], wire.Snapshot]
    quit: Callable[[], None]
    pad: Callable[[bool, Callable[[wire.Reply], None]], None]


class Server:
    def __init__(self, hub: Hub, conversations: Conversations, controls: Controls) -> None:
        self._hub, self._conversations, self._controls = hub, conversations, controls
        self._leases = Leases(hub, conversations)
        self._connections: set[Connection] = set()

    async def serve(self, listener: socket.socket) -> None:
        server = await asyncio.get_running_loop().create_unix_server(
            lambda: Connection(self._connections, self._opened), sock=listener.dup(), backlog=socket.SOMAXCONN
        )
        try:
            while True:
                await self._hub.beat()
                await self._hub.beat()
                for connection in list(self._connections):
                    connection.pulse()
        finally:
            server.close()
            for connection in list(self._connections):
                connection.abort()

    def _opened(self, connection: Connection, line: bytes) -> None:
        try:
            hello: wire.Opening = _OPENING.decode(line)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            connection.refuse(f"not a Cuelight message: {error}")
            return
        host = host_of(hello.host, hello.hostname, lambda: connection.local_process(hello.pid, hello.host))
        match hello:
            case _ if hello.version != wire.VERSION:
                connection.refuse(f"this daemon speaks version {wire.VERSION}; restart it after an upgrade")
            case wire.Hook() if hello.payload > wire.LARGEST_PAYLOAD:
                log.warning("Refused: a payload of %d bytes is over the limit of 16 MiB", hello.payload)
                connection.finish(NO_DECISION)
            case wire.Hook():
                connection.read_exactly(
                    hello.context + hello.payload, lambda body: self._hook(connection, hello, body)
                )
            case wire.Lease():
                self._leases.open(connection, hello, host)
            case wire.Report():
                connection.finish(self._report(AgentId(host, "script", hello.id), hello))
            case wire.Status():
                connection.finish(self._controls.status())
            case _ if not connection.local_process(hello.pid, hello.host):
                connection.refuse("only a program on the daemon's own machine can do that")
            case wire.Quit():
                connection.write(wire.line(wire.Ok()))
                self._controls.quit()
            case wire.Pad():
                connection.read_lines(lambda line: None, wire.LARGEST_HELLO)
                self._controls.pad(hello.lan, connection.finish)

    def _hook(self, connection: Connection, hello: wire.Hook, body: bytes) -> None:
        try:
            call = RelayCall(connection, body[: hello.context])
        except ValueError as error:
            connection.refuse(f"not a relay's context: {error}")
            return
        self._conversations.hear(hello.kind, memoryview(body)[hello.context :], call)
        call.wait()

    def _report(self, agent: AgentId, report: wire.Report) -> wire.Reply:
        if report.state is None:
            self._hub.apply(Said(agent, End()))
            return wire.Ok()
        label = report.label or ("" if self._hub.board.rows.find(agent) else report.id)
        self._hub.apply(Said(agent, Describe(label, report.cwd)))
        if not self._hub.board.rows.find(agent):
            return wire.Error(f"no row for another agent: the limit is {MAX_AGENTS}")
        self._hub.apply(Said(agent, Report(report.state, report.message)))
        return wire.Ok()
