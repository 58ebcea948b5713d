"""What the daemon's tests say on its socket, and read back from it."""

import json

from tests.rig.desk import decision


def send(link, *messages, **fields):
    """The fields make one more message."""
    link.write(b"".join(json.dumps(each).encode() + b"\n" for each in (*messages, fields) if each))
    link.flush()


def first(link, kind):
    return next(message for message in map(json.loads, link) if message["type"] == kind)


def asking(number):
    return {"type": "ask", "request": {"id": str(number), "summary": "ok?"}}


def reject(desk, pad, command, logged=True):
    hook = desk.request("codex", command)
    pad.reject(1, logged=logged)
    assert decision(hook) == "deny"


def logged(desk, field="summary"):
    return [json.loads(line)[field] for line in desk.run("log", "--json").stdout.splitlines()]
