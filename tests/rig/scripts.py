"""What a script says on the daemon's socket. It is far quicker than starting a command."""

import json


def report(desk, name, state, **fields):
    """A state of None frees the row."""
    with desk.connect(type="report", id=name, state=state, **fields) as link:
        assert json.loads(link.readline())["type"] == "ok"


def say(link, **message):
    link.write(json.dumps(message).encode() + b"\n")
    link.flush()


def ask_from_script(desk, name="deploy", **request):
    """Returns the script's lease. The script never confirms that it has an answer."""
    link = desk.enter_context(desk.connect(type="lease", kind="script", id=name))
    say(link, type="ask", request={"id": "1"} | request)
    return link
