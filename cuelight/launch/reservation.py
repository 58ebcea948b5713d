"""A launcher's row. It is reserved before the agent starts, so that no hook can arrive first.

That takes only a plain socket. Once the agent is running, a `Lease` takes the connection over.
"""

import json
import os
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path
from socket import AF_UNIX, MSG_PEEK, create_server
from socket import socket as Socket
from subprocess import Popen
from typing import Any

from cuelight import paths
from cuelight.errors import NoDaemon, UserError
from cuelight.launch.remarks import Remarks
from cuelight.protocol import greeting, transport
from cuelight.protocol.greeting import Fields
from hooks.launch.interface import Job, Reader
from hooks.plugin import PIPE_VARIABLE

TIMEOUT = 0.5  # A daemon that is slow to answer must not keep the agent from starting.
NO_WORD_YET = "it is starting, is at a dialog of its own, or has not loaded Cuelight"


class Reservation:
    def __init__(
        self,
        socket: Path,
        kind: str,
        description: Fields,
        terminal: Fields,
        has_title: bool,
        remarks: Remarks,
        files: Mapping[Path, Callable[[], None]],
        asked_row: int | None,
    ) -> None:
        """`files` are those that the agent needs, each with the way to make it again."""
        self._id, self._socket, self._kind = os.urandom(16).hex(), socket, kind
        self.environment = os.environ | {"CUELIGHT_LEASE": self._id, "CUELIGHT_SOCKET": str(socket)}
        self._description, self._terminal = description, terminal
        self._has_title, self._remarks, self._files = has_title, remarks, files
        self._asked_row = asked_row
        self._link: Socket | None = None
        self._plugin_pipe: Socket | None = None
        self._report: Fields | None = None
        self._silence = NO_WORD_YET
        self._may_be_another_version = False
        try:
            self._reach_daemon()
        except (BlockingIOError, TimeoutError):
            pass  # The daemon is frozen, and the lease will keep trying.
        except (UserError, OSError) as error:
            remarks.say_there_is_no_pad(str(error))

    def report(self, state: str, message: str = "") -> None:
        self._report = {"type": "report", "state": state, "message": message}
        self._send(self._report)

    def explain_silence(self, reason: str) -> None:
        self._silence = reason

    def open_plugin_pipe(self) -> None:
        try:
            # A socket's path is limited. This short name fits wherever the daemon's socket does.
            path = paths.private(paths.runtime_folder()) / f"{os.getpid()}.sock"
            path.unlink(missing_ok=True)  # A killed launcher may have had this pid.
            self._plugin_pipe = create_server(str(path), family=AF_UNIX)
            self.environment[PIPE_VARIABLE] = str(path)
        except OSError as error:
            self._remarks.say(
                f"the agent gets a second row, because its plugin cannot reach this one: {error}"
            )

    def close_plugin_pipe(self) -> None:
        if self._plugin_pipe:
            Path(self.environment[PIPE_VARIABLE]).unlink(missing_ok=True)

    def follow(self, agent: Popen[bytes], *jobs: Job) -> int:
        from cuelight.launch.following import follow_agent

        return self._hand_over(follow_agent, agent, jobs, self._plugin_pipe, self._silence)

    def follow_task(self, task: Popen[bytes], command: list[str], reader: Reader | None) -> int:
        from cuelight.launch.task import follow_task

        return self._hand_over(follow_task, task, command, reader)

    def _hand_over(self, follow: Callable[..., Awaitable[int]], *arguments: Any) -> int:
        from cuelight.launch.following import LaunchersLease, keep_row
        from cuelight.protocol import starting
        from scenes.messages import Describe
        from scenes.model import Terminal

        if self._may_be_another_version and (other := starting.other_version_at(self._socket, TIMEOUT)):
            self._remarks.say(other.line)
        lease = LaunchersLease(
            self._socket, self._kind, Describe(**self._description), Terminal(**self._terminal)
        )
        lease.stays = True
        if self._asked_row:
            lease.ask_for(self._asked_row, "")
        lease.take_over(self._id, self._link, self._report)
        for path, make in self._files.items():
            lease.keep_file(path, make)
        lease.on_refusal = self._remarks.say_there_is_no_pad
        return keep_row(lease, self._has_title, lambda: follow(lease, *arguments))

    def _reach_daemon(self) -> None:
        is_ours = False
        try:
            self._link = transport.connect(self._socket, 0)
        except NoDaemon:
            from cuelight.protocol import starting

            is_ours = starting.ensure_daemon(self._socket)
            self._link = transport.connect(self._socket, 0)
        self._link.settimeout(TIMEOUT)
        hello: Fields = {"type": "lease", "kind": self._kind, "id": self._id, "terminal": self._terminal}
        describe = {"type": "describe"} | self._description
        hello |= {"row": self._asked_row, "describe": describe, "stays": True}
        self._send(hello | greeting.origin() | {"heartbeat": bool(greeting.remote_name())})
        self._send(describe)
        with suppress(OSError, ValueError):
            match json.loads(self._link.recv(1 << 16, MSG_PEEK).partition(b"\n")[0]):
                case {"type": "error", "message": str(reason)}:
                    raise UserError(reason)
                case {"type": "row", "row": int(row)} if self._asked_row not in (None, row):
                    self._remarks.say(f"row {self._asked_row} is taken, so this has row {row}")
        self._may_be_another_version = not is_ours

    def _send(self, fields: Fields) -> None:
        if self._link:
            with suppress(OSError):  # The lease will find that the connection has gone.
                self._link.sendall(greeting.line(fields))
