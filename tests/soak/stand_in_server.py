"""An app-server with one busy thread. Like the real one, it repeats a pending request to a newcomer."""

import json
import threading
from contextlib import suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import unix_serve

from tests.soak.stand_in import NAME, commands, patience
from tests.soak.tally import TIMEOUT, write_down

THREAD = {"thread": {"id": NAME, "name": NAME, "status": {"type": "active"}}}
SETTINGS = {"approvalPolicy": "on-request", "approvalsReviewer": "user", "sandbox": {"type": "readOnly"}}
RESULTS = {
    "thread/loaded/list": {"data": [NAME]},
    "thread/read": THREAD,
    "thread/resume": THREAD | SETTINGS,
    "thread/backgroundTerminals/list": {"data": []},
    "thread/items/list": {"data": []},
    "thread/turns/list": {"data": [{"id": "turn", "status": "inProgress"}]},
}
VERDICTS = {"accept": "allow", "decline": "deny"}


def serve(path):
    texts, subscribers, pending = [], [], {}
    lock, joined = threading.Lock(), threading.Event()

    def send(links, **message):
        for link in links:
            with suppress(ConnectionClosed):
                link.send(json.dumps(message))

    def ask(links, number):
        params = {"threadId": NAME, "command": texts[number]}
        send(links, id=number, method="item/commandExecution/requestApproval", params=params)

    def talk(link):
        with suppress(ConnectionClosed):
            for message in map(json.loads, link):
                with lock:
                    if "method" not in message:
                        write_down("told", texts[message["id"]], VERDICTS[message["result"]["decision"]])
                        pending.get(message["id"], threading.Event()).set()
                    elif "id" in message:
                        send([link], id=message["id"], result=RESULTS.get(message["method"], {}))
                    if message.get("method") == "thread/resume":
                        subscribers.append(link)
                        joined.set()
                        for number in [
                            number for number, answered in pending.items() if not answered.is_set()
                        ]:
                            ask([link], number)

    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    threading.Thread(target=unix_serve(talk, str(path), close_timeout=0).serve_forever, daemon=True).start()
    joined.wait(5)
    for number, text in enumerate(commands()):
        with lock:
            texts.append(text)
            write_down("asked", text)
            pending[number] = threading.Event()
            ask(subscribers, number)
        pending[number].wait(patience() or TIMEOUT)
        with lock:
            del pending[number]
            send(subscribers, method="serverRequest/resolved", params={"threadId": NAME, "requestId": number})
    path.unlink(missing_ok=True)
    for link in subscribers:
        link.close()
