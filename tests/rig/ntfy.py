"""A stand-in for a push service."""

import queue
import threading

from tests.rig.models import Handler, serving
from tests.rig.waiting import PATIENCE


class Ntfy(Handler):
    def answer(self, body):
        self.server.heard.put(body | {"click": self.headers["X-Click"]})
        self.server.may_reply.wait(PATIENCE)
        self.reply(self.server.status, {})


def add_ntfy(desk, replies):
    server = desk.enter_context(serving(Ntfy))
    server.heard, server.may_reply, server.status = queue.Queue(), threading.Event(), 200
    server.url = f"ntfy://127.0.0.1:{server.server_port}/secret-topic?mode=private"
    desk.callback(server.may_reply.set)
    if replies:
        server.may_reply.set()
    return server
