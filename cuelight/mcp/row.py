"""The MCP server's row, which may be its launcher's. It connects when a tool is first called."""

import os
import uuid
from contextlib import suppress
from pathlib import Path

import anyio
import anyio.to_thread
from anyio.abc import TaskGroup
from msgspec.structs import replace

from cuelight.errors import NoAnswer, UserError
from cuelight.launch.asker import Asker
from cuelight.launch.lease import Lease
from cuelight.location import own_description, own_terminal
from cuelight.protocol import client
from hooks.requests import forms
from scenes.messages import Progress, Report
from scenes.model import MAX_OPTIONS, Ending, FormQuestion, State, options_for_a_grid

DAEMON_MARGIN = 3.0  # past the deadline, for a daemon that has frozen

_WHY_NOT = {
    Ending.EXPIRED: "nobody answered in time",
    Ending.HANDED_BACK: "no pad is there to show the question",
    Ending.WITHDRAWN: "the question was withdrawn",
}


class ServerRow:
    def __init__(self, socket: Path, label: str | None, is_launched: bool, tasks: TaskGroup) -> None:
        self._socket, self._label, self._is_launched, self._tasks = socket, label, is_launched, tasks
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
        with anyio.move_on_after(seconds + DAEMON_MARGIN):
            answer = await asker.ask(replace(forms.request(uuid.uuid4().hex, [question]), timeout=seconds))
        if answer is None:
            raise NoAnswer(asker.refusal or "Cuelight's daemon is not there")
        if answer.ending is Ending.EXPIRED and not options_for_a_grid((question,)):
            raise NoAnswer(f"nobody answered in time; with 1 to {MAX_OPTIONS} options it takes only a press")
        if answer.ending is not Ending.CHOSEN:
            raise NoAnswer(answer.limit or _WHY_NOT[answer.ending])
        return forms.answers([question], answer)[0][0]

    async def _connect(self, caller: str) -> Asker:
        if not self._is_launched:  # A launcher starts the daemon itself, with the user's environment.
            with suppress(UserError, OSError):
                await anyio.to_thread.run_sync(client.ensure_daemon_with_devices, self._socket)
        if self._asker is None:
            describe, hint = own_description(self._label, caller), os.environ.get("CUELIGHT_LEASE", "")
            self._asker = Asker(Lease(self._socket, "mcp", describe, own_terminal(()), within=hint))
            self._tasks.start_soon(self._asker.lease.keep)
        return self._asker
