"""The daemon's end of one run of the relay."""

from collections.abc import Callable
from functools import cached_property

import psutil

from cuelight.daemon.clients.connection import Connection
from cuelight.settings import Settings
from hooks.agent_process import AgentProcess
from hooks.decoding.relay_context import RelayContext
from hooks.requests.timeouts import Timeouts

HEARTBEAT = b".\n"
PRINTED = b"!\n"
NO_DECISION = b"=\n"


class RelayCall:
    agent: AgentProcess  # The router fills this in.

    def __init__(self, connection: Connection, context: RelayContext, settings: Settings) -> None:
        self.context = context
        self.timeouts = Timeouts(context.limit, settings.approval_timeout)
        self.may_wait_headless = context.launched or settings.headless_waits
        self.on_gone: Callable[[], None] | None = None
        self._connection, self._named_host = connection, context.variable("CUELIGHT_HOST")
        self.host = connection.host(context.pid, self._named_host[:256], context.hostname[:256])
        self._replied = self.is_standing_by = False
        self._delivered: Callable[[bool], None] | None = None
        connection.on_close = self._closed

    @cached_property
    def process(self) -> psutil.Process | None:
        return self._connection.local_process(self.context.pid, self._named_host)

    def has_left(self) -> bool:
        """It has given up on a stalled daemon, or has been killed, so it no longer leads to its agent."""
        return not self._named_host and self._connection.has_ended_here(self.context.pid)

    def await_receipt(self) -> None:
        """Call once the payload has been read. All that follows it is heartbeats, and word of printing."""
        self._connection.read_lines(self._heard, len(HEARTBEAT))

    def wait(self) -> None:
        if not self._replied:
            self._connection.write(HEARTBEAT)
            self._connection.keep_open(HEARTBEAT, can_wait=self.is_standing_by)

    def reply(self, output: bytes = b"", delivered: Callable[[bool], None] | None = None) -> None:
        if self._replied:
            if delivered:
                delivered(False)
            return
        self._replied, self._delivered, self.on_gone = True, delivered, None
        if output:
            self._connection.write(b"=" + output + b"\n")
            self._connection.expect_close()
        else:
            self._connection.finish(NO_DECISION)

    def _heard(self, line: bytes) -> None:
        if line == PRINTED and self._replied:
            self._settle(True)
            self._connection.abort()

    def _closed(self) -> None:
        self._replied = True
        self._settle(False)
        on_gone, self.on_gone = self.on_gone, None
        if on_gone:
            on_gone()

    def _settle(self, printed: bool) -> None:
        delivered, self._delivered = self._delivered, None
        if delivered:
            delivered(printed)
