"""`cuelight ask`: one request, on one connection. If that is lost there is no answer."""

import uuid
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from cuelight.errors import UserError, remark
from cuelight.protocol import client, transport, wire
from cuelight.settings import Settings, load_settings
from cuelight.whereabouts import own_description, own_terminal
from hooks.requests import forms
from scenes.messages import Answer, Ask, End, Receipt
from scenes.model import Ending, FormQuestion, Request, RequestKind
from surface.errors import FileError


def ask(
    socket: Path, text: str, question: FormQuestion | None, label: str | None, timeout: int | None
) -> Answer:
    """With no `question`, it asks for an approval."""
    settings = _settings(socket)
    client.ensure_daemon_with_devices(socket)
    name, seconds = uuid.uuid4().hex, timeout or settings.approval_timeout
    request = Request(name, text, command=text, takes_reason=True, kind=RequestKind.OTHER)
    if question:
        request = forms.request(name, [question])
        if not (request.options or any(each.kind == "web" for each in client.status(socket).surfaces)):
            remark("only the browser pad can answer this; `cuelight pad` opens it")
    opening = [
        wire.LeaseHello(
            "script", name, terminal=own_terminal(settings.go_there), heartbeat=True, **wire.origin()
        ),
        own_description(label, "ask"),
        Ask(replace(request, timeout=seconds)),
    ]
    with transport.connect(socket, wire.SILENCE_LIMIT) as link, link.makefile("rb") as lines:
        link.sendall(b"".join(map(wire.line, opening)))
        for line in lines:
            # The answer may still be there to read after the daemon has gone.
            with suppress(msgspec.ValidationError, BrokenPipeError):
                match msgspec.json.decode(line, type=wire.Downward):
                    case wire.Ping():
                        link.sendall(wire.line(wire.Pong()))
                    case wire.Error(message):
                        raise UserError(message)
                    case Answer(ending=Ending.CHOSEN, receipt=receipt) as answer:
                        with suppress(OSError):
                            link.settimeout(wire.ACKNOWLEDGED_WITHIN)
                            link.sendall(wire.line(Receipt(receipt)) + wire.line(End()))
                            lines.read()  # if we closed first, the daemon might never read the receipt
                        return answer
                    case Answer(ending=Ending.EXPIRED):
                        raise UserError("nobody pressed in time")
                    case Answer():
                        raise UserError(
                            "there is no surface; plug in a device, or run `cuelight pad [--lan]`"
                        )
    raise UserError("the daemon has gone")


def _settings(socket: Path) -> Settings:
    """While the file is broken, a running daemon still has the last good timeout."""
    try:
        return load_settings()
    except FileError as error:
        if not (client.is_listening(socket) and (daemon := client.status(socket).daemon)):
            raise
        remark(str(error))
        return Settings(approval_timeout=daemon.approval_timeout)
