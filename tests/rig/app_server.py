"""A scripted Codex app-server on the shared socket, for what the real one cannot be made to do."""

import json
import os
import queue
import threading
from contextlib import contextmanager, suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import unix_serve

from hooks.codex.shared_server import SOCKET as SHARED_SOCKET

THREAD = {"id": "t", "name": "chat", "status": {"type": "active"}}
SETTINGS = {"approvalPolicy": "on-request", "approvalsReviewer": "user", "sandbox": {"type": "readOnly"}}
RESULTS = {
    "thread/loaded/list": {"data": ["t"]},
    "thread/read": {"thread": THREAD},
    "thread/resume": {"thread": THREAD, **SETTINGS},
    "thread/backgroundTerminals/list": {"data": []},
    "thread/items/list": {"data": []},
    "thread/turns/list": {"data": [{"id": "turn", "status": "inProgress"}]},
}


class Server:
    def __init__(self, desk):
        self._desk = desk
        self.links, self.replies, self.failing, self.calls = [], queue.Queue(), set(), []

    def serve(self, link):
        self.links.append(link)
        with suppress(ConnectionClosed):
            for message in map(json.loads, link):
                self.calls.append(message.get("method"))
                if "method" not in message:
                    self.replies.put(message)
                elif message["method"] in self.failing:
                    link.send(json.dumps({"id": message["id"], "error": {"message": "no such luck"}}))
                elif "id" in message:
                    link.send(json.dumps({"id": message["id"], "result": RESULTS.get(message["method"], {})}))

    def ask(self, number, method="item/commandExecution/requestApproval", **params):
        self._desk.beside(
            self.links[-1].send,
            json.dumps({"id": number, "method": method, "params": {"threadId": "t"} | params}),
        )


@contextmanager
def scripted_server(desk):
    path, server = desk.home / ".codex" / SHARED_SOCKET, Server(desk)
    path.parent.mkdir(parents=True)
    listener = unix_serve(server.serve, str(path))
    try:
        os.utime(path, (0, 0))  # The daemon would leave a new server to its terminal for a second.
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        desk.row(label="chat", state="running")
        yield server
    finally:
        desk.beside(listener.shutdown)
