"""`cuelight ask`: one request, on one connection. If that is lost there is no answer."""

import uuid
from pathlib import Path

import anyio
from msgspec.structs import replace

from cuelight.errors import UserError, remark
from cuelight.launch.asker import Asker
from cuelight.launch.lease import Lease
from cuelight.location import own_description, own_terminal
from cuelight.protocol import client
from cuelight.settings import Settings, load_settings
from hooks.requests import forms
from scenes.messages import Answer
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
    describe, terminal = own_description(label, "ask"), own_terminal(settings.go_there)
    asker = Asker(Lease(socket, "script", describe, terminal, heartbeat=True))
    if not (answer := anyio.run(_ask_once, asker, replace(request, timeout=seconds))):
        raise UserError(asker.refusal or "the daemon has gone")
    if answer.ending is Ending.EXPIRED:
        raise UserError("nobody pressed in time")
    if answer.ending is not Ending.CHOSEN:
        raise UserError(
            answer.limit or "there is no surface; plug in a device, or run `cuelight pad [--lan]`"
        )
    return answer


async def _ask_once(asker: Asker, request: Request) -> Answer | None:
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(asker.lease.keep)
        answer = await asker.ask(request)
        if answer and answer.ending is Ending.CHOSEN:
            await asker.lease.end()
        tasks.cancel_scope.cancel()
    return answer


def _settings(socket: Path) -> Settings:
    """While the file is broken, a running daemon still has the last good timeout."""
    try:
        return load_settings()
    except FileError as error:
        if not (client.is_listening(socket) and (daemon := client.status(socket).daemon)):
            raise
        remark(str(error))
        return Settings(approval_timeout=daemon.approval_timeout)
