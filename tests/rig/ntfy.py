"""A stand-in for a push service."""

import json
import queue
import threading

from tests.rig.models import Handler, serving
from tests.rig.waiting import PATIENCE


class Ntfy(Handler):
    def answer(self, body):
        self.server.heard.put(body | {"click": self.headers["X-Click"]})
        self.server.may_reply.wait(PATIENCE)
        self.reply(self.server.status, {})


class Pushes:
    """For a virtual desk. It stands in for the process that sends a push."""

    url = "ntfy://127.0.0.1/secret-topic"

    def __init__(self, desk):
        self._sent, self._outage = desk.home / "pushes", desk.home / "outage"
        self._sent.touch()
        desk.script("cuelight.daemon.notices.push", f"(cat; echo) >> {self._sent}; [ ! -e {self._outage} ]")

    def tried(self):
        return [json.loads(line)[2] for line in self._sent.read_text().splitlines()]

    def fail(self):
        self._outage.touch()

    def succeed(self):
        self._outage.unlink()


def add_ntfy(desk, replies):
    server = desk.enter_context(serving(Ntfy))
    server.heard, server.may_reply, server.status = queue.Queue(), threading.Event(), 200
    server.url = f"ntfy://127.0.0.1:{server.server_port}/secret-topic?mode=private"
    desk.callback(server.may_reply.set)
    if replies:
        server.may_reply.set()
    return server
