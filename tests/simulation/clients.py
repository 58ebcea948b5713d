"""What reaches the daemon for an agent: a model of the relay, and a launcher's real lease."""

import json
from asyncio import Event
from pathlib import Path

import msgspec

from cuelight.errors import NoDaemon
from cuelight.launch.lease import Connector, Lease
from cuelight.protocol import wire
from scenes.messages import Describe
from scenes.model import Terminal
from tests.simulation.sockets import LeaseSocket

FIRST_SIGN, HEARTBEAT, POLL = 1.0, 3.0, 0.25  # the relay's timeouts, in seconds


class Relay:
    """One run of a hook. While its dialog is up it outlasts a stall, and if that is alone, the daemon."""

    def __init__(self, world, agent, payload, dialog_is_up=None, is_alone=True):
        self.output, self.done = None, Event()
        self.was_heard = False
        self.was_let_go = False  # by the daemon, and not for want of one
        self._world, self._agent, self._payload = world, agent, payload
        self._dialog_is_up = dialog_is_up or (lambda: False)
        self._is_alone = is_alone
        self._process = world.machine.start("relay.py", agent.process)
        self._started = world.machine.since_boot()
        self._link = self._timer = None
        self._call(waited="")

    def end(self):
        if self._link:
            self._link.hang_up()
        self._process.kill()
        self.done.set()

    def _call(self, waited):
        agent, pid = self._agent, self._process.pid
        facts = [pid, self._started, "", "", waited, "launched" if agent.lease else "", ""]
        variables = {
            "CUELIGHT_LEASE": agent.lease.id if agent.lease else "",
            "CLAUDE_PID": agent.process.pid,
            "HOME": "/nowhere",
            "CLAUDE_CODE_SESSION_ATTENDED": "1",
            "CLAUDE_CODE_ENTRYPOINT": "cli",
        }
        context = "\0".join(
            [*map(str, facts), *(f"{name}={value}" for name, value in variables.items())]
        ).encode()
        hello = {"type": "hook", "kind": agent.kind, "context": len(context), "payload": len(self._payload)}
        self._link = self._world.connect(self._process, self._hear, self._lose_daemon)
        if self._link:
            self._link.send(msgspec.json.encode(hello | {"version": 1}) + b"\n" + context + self._payload)
            self._expect(FIRST_SIGN, self._miss_daemon)
        else:
            self._lose_daemon()

    def _expect(self, seconds, otherwise):
        if self._timer:
            self._timer.cancel()
        self._timer = self._process.call_later(seconds, otherwise)

    def _hear(self, data):
        self.was_heard = True
        if data == b".\n":
            self._link.send(data)
            self._expect(HEARTBEAT, self._miss_daemon)
            return
        if data.startswith(b"={"):
            self.output = json.loads(data[1:])
            self._link.send(b"!\n")
        self.was_let_go = True
        self.end()

    def _miss_daemon(self):
        if self._dialog_is_up():
            self._expect(POLL, self._miss_daemon)
        else:
            self.end()

    def _lose_daemon(self):
        if self._dialog_is_up() and self._is_alone:
            self._expect(POLL, self._call_again)
        else:
            self.end()

    def _call_again(self):
        if self._dialog_is_up():
            waited = int(self._world.machine.since_boot() - self._started)
            self._call(f"{waited} {self._agent.process.status_file['statusUpdatedAt']}")
        else:
            self.end()


class ModelLease(Lease):
    """The real lease, on the model's socket."""

    def __init__(self, world, process, kind, name):
        connector = Connector(self._dial, lambda: {"version": wire.VERSION, "pid": process.pid})
        super().__init__(
            Path("agents.sock"), kind, Describe(name, f"/work/{name}"), Terminal(), connector=connector
        )
        self.id = f"lease-of-{name}"
        self._world, self._process, self._client = world, process, None
        process.spawn(self.keep())

    def close(self):
        self._process.kill()
        if self._client:
            self._client.hang_up()

    def send_bytes(self, data):
        if self._client:
            self._client.send(data)

    def _dial(self, path, timeout):
        link = LeaseSocket(self._world, self._process)
        self._client = link.client
        if not link.client:
            raise NoDaemon("no daemon")
        return link
