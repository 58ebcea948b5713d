"""`cuelight ask`: one request, on one connection. If that is lost there is no answer.

So it needs nothing of a `Lease`, which outlives the daemon, nor the event loop that takes so long to load.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path
from socket import socket as Socket

from msgspec.structs import replace

from cuelight import paths
from cuelight.errors import NoDaemon, UsageError, UserError, remark
from cuelight.launch.preferences import Preferences, load_preferences
from cuelight.protocol import greeting, transport, wire
from hooks.decoding.json_data import BadJson, decode
from hooks.requests import forms
from scenes.messages import Answer, Ask, Describe, End, Message, Receipt
from scenes.model import MAX_FORM_OPTIONS, Ending, FormOption, FormQuestion, Request, RequestKind, Terminal

REJECTED = 1


def ask(
    text: str,
    label: str | None = None,
    timeout: int | None = None,
    options: list[str] | None = None,
    multiple: bool = False,
    typed: bool = False,
    socket: str | None = None,
) -> None:
    choices = tuple(map(FormOption, options or ()))
    if len(choices) > MAX_FORM_OPTIONS or (multiple and not choices):
        raise UsageError(f"give --option from 1 to {MAX_FORM_OPTIONS} times")
    question = FormQuestion(text, choices, multiple, typed) if choices or typed else None
    answer = _answer_to(paths.socket_path(socket), text, question, label, timeout)
    if question:
        print(*(answer.replies or ())[0].in_words(question), sep="\n", flush=True)
    elif not answer.approves:
        if answer.reason:
            print(answer.reason)
        sys.exit(REJECTED)


def _answer_to(
    socket: Path, text: str, question: FormQuestion | None, label: str | None, timeout: int | None
) -> Answer:
    """With no `question`, it asks for an approval."""
    settings, name = _preferences(socket), os.urandom(16).hex()
    request = Request(name, text, command=text, takes_reason=True, kind=RequestKind.OTHER)
    request = forms.request(name, [question]) if question else request
    request = replace(request, timeout=timeout or settings.approval_timeout)
    describe = Describe(**greeting.own_description(label, "ask"))
    terminal = Terminal(**greeting.own_terminal(settings.go_there))
    hello = wire.LeaseHello(
        "script", name, terminal=terminal, describe=describe, heartbeat=True, **greeting.origin()
    )
    with _connect(socket) as link:
        if question and not request.options:
            _remark_unless_a_browser_is_there(socket)
        answer = _converse(link, [hello, describe, Ask(request)])
    if answer.ending is Ending.EXPIRED:
        raise UserError("nobody pressed in time")
    if answer.ending is not Ending.CHOSEN:
        raise UserError(
            answer.limit or "there is no surface; plug in a device, or run `cuelight pad [--lan]`"
        )
    return answer


def _connect(socket: Path) -> Socket:
    try:
        return transport.connect(socket, wire.SILENCE_LIMIT)
    except NoDaemon:
        from cuelight.protocol.client import ensure_daemon_with_devices

        ensure_daemon_with_devices(socket)
        return transport.connect(socket, wire.SILENCE_LIMIT)


def _converse(link: Socket, opening: list[Message]) -> Answer:
    def say(*messages: Message) -> None:
        with suppress(OSError):  # The daemon's reason for closing is still to be read.
            link.sendall(b"".join(map(wire.line, messages)))

    say(*opening)
    with suppress(OSError), link.makefile("rb") as lines:  # A frozen daemon sends no ping, and so times out.
        for line in lines:
            with suppress(BadJson):  # A later daemon may send a message that we do not know.
                match decode(line, wire.Downward):
                    case wire.Ping():
                        say(wire.Pong())
                    case wire.Error(reason):
                        raise UserError(reason)
                    case Answer(ending=Ending.CHOSEN) as answer:
                        say(Receipt(answer.receipt), End())
                        link.settimeout(wire.ACKNOWLEDGED_WITHIN)
                        with suppress(OSError):
                            lines.read()  # Once it has closed, the row has gone and the log is complete.
                        return answer
                    case Answer() as answer:
                        return answer
    raise UserError("the daemon has gone")


def _remark_unless_a_browser_is_there(socket: Path) -> None:
    from cuelight.protocol import client

    if not any(each.kind == "web" for each in client.status(socket).surfaces):
        remark("only the browser pad can answer this; `cuelight pad` opens it")


def _preferences(socket: Path) -> Preferences:
    """While the file is broken, a running daemon still has the last good timeout."""
    complaints: list[str] = []
    preferences = load_preferences(complaints.append)
    if not complaints:
        return preferences
    from cuelight.protocol import client, starting

    if not (starting.is_listening(socket) and (daemon := client.status(socket).daemon)):
        raise UserError(complaints[0])
    remark(complaints[0])
    return preferences._replace(approval_timeout=daemon.approval_timeout)
