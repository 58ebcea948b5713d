"""The daemon's end of one run of the relay."""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

import psutil

from cuelight.daemon.connection import Connection, host_of
from cuelight.settings import Settings
from hooks.definitions import LONGEST_WAIT
from hooks.patience import Patience

HEARTBEAT = b".\n"
PRINTED = b"!\n"
NO_DECISION = b"=\n"


class RelayCall:
    def __init__(self, connection: Connection, context: bytes, settings: Settings) -> None:
        """Raises ValueError for a context that is not a relay's. Later relays may append fields."""
        fields = context.decode(errors="replace").split("\0")
        pid, started, timeout, launched, hostname, host, lease, claude_pid, claude_folder, home = fields[:10]
        # Earlier relays send fewer of these.
        job_folder, self.claude_attended, self.claude_entrypoint, terms, waited = (fields[10:] + [""] * 5)[:5]
        self.started, self.is_repeat = float(started), bool(waited)
        self.is_automatic = terms.startswith("auto")
        limit = None if terms == "auto" else min(max(int(timeout) - int(waited or 0), 1), LONGEST_WAIT)
        self.patience = Patience(limit, settings.approval_timeout)
        self.may_wait_headless = bool(launched) or settings.headless_waits
        self.launched, self.lease = bool(launched), lease
        self.label = unquote(launched.partition("=")[2])  # of the launcher that these hooks come from
        self.claude_job = os.path.basename(job_folder)
        self.claude_pid = int(claude_pid) if claude_pid.isdecimal() else None
        self.claude_folder = Path(claude_folder or os.path.join(home, ".claude"))
        self.on_gone: Callable[[], None] | None = None
        self._connection, self._pid, self._named_host = connection, int(pid), host
        self.host = host_of(host[:256], hostname[:256], lambda: self.process)
        self._replied = False
        self._delivered: Callable[[bool], None] | None = None
        connection.on_close = self._closed

    @cached_property
    def process(self) -> psutil.Process | None:
        return self._connection.local_process(self._pid, self._named_host)

    def await_receipt(self) -> None:
        """Call once the payload has been read. All that follows it is heartbeats, and word of printing."""
        self._connection.read_lines(bytes, self._heard, len(HEARTBEAT))

    def wait(self) -> None:
        if not self._replied:
            self._connection.write(HEARTBEAT)
            self._connection.keep_open(HEARTBEAT)

    def reply(self, output: bytes = b"", delivered: Callable[[bool], None] | None = None) -> None:
        if self._replied:
            if delivered:
                delivered(False)
            return
        self._replied, self._delivered, self.on_gone = True, delivered, None
        if output:
            self._connection.write(b"=" + output + b"\n")
            self._connection.wind_down()
        else:
            self._connection.finish(NO_DECISION)

    def _heard(self, line: object) -> None:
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
