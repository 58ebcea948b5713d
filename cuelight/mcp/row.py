"""The MCP server's row, which may be its launcher's. It connects when a tool is first called."""

import uuid
from collections.abc import Awaitable, Callable
from pathlib import Path
from socket import socket as Socket

import anyio
from anyio.abc import TaskGroup
from msgspec.structs import replace

from cuelight.errors import NoAnswer
from cuelight.launch.lease import Connector, Lease
from cuelight.mcp.asker import Asker
from cuelight.mcp.start import Client
from hooks.requests import forms
from scenes.messages import Describe, Progress, Report
from scenes.model import MAX_OPTIONS, Ending, FormQuestion, State, Terminal, options_for_a_grid

Connect = Callable[[Path, float], Socket]  # as `transport.connect`

DAEMON_MARGIN = 3.0  # past the deadline, for a daemon that has frozen

_WHY_NOT = {
    Ending.EXPIRED: "nobody answered in time",
    Ending.HANDED_BACK: "no pad is there to show the question",
    Ending.WITHDRAWN: "the question was withdrawn",
}


class ServerRow:
    def __init__(
        self,
        socket: Path,
        served: Client,
        connect: Connect,
        ensure_daemon: Callable[[], Awaitable[None]],
        tasks: TaskGroup,
    ) -> None:
        self._socket, self._served, self._ensure_daemon, self._tasks = socket, served, ensure_daemon, tasks
        self._connector = Connector(connect, lambda: served.origin)
        self._asker: Asker | None = None

    async def report(self, progress: Progress, caller: str) -> None:
        lease = (await self._connect(caller)).lease
        lease.say(Report(State.RUNNING))  # In a launcher's row, the daemon leaves the state as it is.
        lease.say(progress)
        if progress.total and progress.done == progress.total:
            lease.say(Report(State.SUCCESS, progress.step))

    async def ask(self, question: FormQuestion, seconds: int, caller: str) -> str:
        """Raises NoAnswer. If it is cancelled, the question is withdrawn."""
        asker, answer = await self._connect(caller), None
        with anyio.move_on_after(seconds + DAEMON_MARGIN) as waiting:
            answer = await asker.ask(replace(forms.request(uuid.uuid4().hex, [question]), timeout=seconds))
        if waiting.cancelled_caught:  # The daemon is frozen, or else our client was.
            raise NoAnswer("none arrived in time")
        if answer is None:
            raise NoAnswer(asker.refusal or "Cuelight's daemon is not there")
        if answer.ending is Ending.EXPIRED and not options_for_a_grid((question,)):
            raise NoAnswer(f"nobody answered in time; with 1 to {MAX_OPTIONS} options it takes only a press")
        if answer.ending is not Ending.CHOSEN:
            raise NoAnswer(answer.limit or _WHY_NOT[answer.ending])
        return forms.answers([question], answer)[0][0]

    async def _connect(self, caller: str) -> Asker:
        served = self._served
        if not served.is_launched:  # A launcher starts the daemon itself, with the user's environment.
            await self._ensure_daemon()
        if self._asker is None:
            place = replace(Describe(**served.description), command=caller), Terminal(**served.terminal)
            lease = Lease(self._socket, "mcp", *place, within=served.within, connector=self._connector)
            self._asker = Asker(lease)
            self._tasks.start_soon(lease.keep)
        return self._asker
