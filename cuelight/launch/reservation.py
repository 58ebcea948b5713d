"""The beginning of a lease. It holds the row before the agent starts, so that no hook can arrive first.

Once the agent is running, a `Lease` takes the connection over and reads what the daemon has said.
"""

import json
import os
import socket
from contextlib import suppress
from pathlib import Path

from cuelight.protocol import greeting, transport
from cuelight.protocol.greeting import Fields

PATIENCE = 0.5  # a daemon that is slow to answer must not keep the agent from starting


class Reservation:
    def __init__(self, path: Path, kind: str, description: Fields, terminal: Fields) -> None:
        self.id = os.urandom(16).hex()
        self.path, self.kind, self.description, self.terminal = path, kind, description, terminal
        self.link: socket.socket | None = None
        self.report: Fields | None = None
        self.refusal = ""

    def open(self) -> None:
        """Raises as `transport.connect` does."""
        self.link = transport.connect(self.path, 0)
        self.link.settimeout(PATIENCE)
        hello = {"type": "lease", "kind": self.kind, "id": self.id, "terminal": self.terminal}
        self._send(hello | greeting.origin() | {"heartbeat": bool(transport.remote_name())})
        self._send({"type": "describe"} | self.description)
        with suppress(OSError, ValueError):
            match json.loads(self.link.recv(1 << 16, socket.MSG_PEEK).partition(b"\n")[0]):
                case {"type": "error", "message": str(reason)}:
                    self.refusal = reason

    def say(self, state: str, message: str = "") -> None:
        self.report = {"type": "report", "state": state, "message": message}
        self._send(self.report)

    def _send(self, fields: Fields) -> None:
        if self.link:
            with suppress(OSError):  # the lease will find that the connection has gone
                self.link.sendall(greeting.line(fields))
