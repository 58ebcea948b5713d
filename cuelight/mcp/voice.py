"""What the MCP server says to the daemon. It connects when a tool is first called."""

import os
import uuid
from contextlib import suppress
from pathlib import Path

import anyio
import anyio.to_thread
from anyio.abc import TaskGroup
from msgspec.structs import replace

from cuelight.errors import NoAnswer, UserError
from cuelight.launch.lease import Lease
from cuelight.protocol import client
from cuelight.whereabouts import own_description, own_terminal
from hooks.requests import forms
from scenes.messages import Answer, Ask, Order, Progress, Receipt, Report, Withdraw
from scenes.model import MAX_OPTIONS, Ending, FormQuestion, State, options_for_a_grid

DAEMON_SLACK = 3.0  # past the deadline, for a daemon that has frozen

_WHY_NOT = {
    Ending.EXPIRED: "nobody answered in time",
    Ending.HANDED_BACK: "no pad is there to show the question",
    Ending.WITHDRAWN: "the question was withdrawn",
}


class _Question:
    def __init__(self) -> None:
        self.is_over = anyio.Event()
        self.answer: Answer | None = None


class Voice:
    def __init__(self, socket: Path, label: str | None, is_launched: bool, tasks: TaskGroup) -> None:
        self._socket, self._label, self._is_launched, self._tasks = socket, label, is_launched, tasks
        self._lease: Lease | None = None
        self._open: dict[str, _Question] = {}

    async def report(self, progress: Progress, caller: str) -> None:
        lease = await self._connect(caller)
        lease.say(Report(State.RUNNING))  # in another's row, the daemon leaves the state as it is
        lease.say(progress)
        if progress.total and progress.done == progress.total:
            lease.say(Report(State.SUCCESS, progress.step))

    async def ask(self, question: FormQuestion, seconds: int, caller: str) -> str:
        """Raises NoAnswer. If it is cancelled, the question is withdrawn."""
        lease, request_id = await self._connect(caller), uuid.uuid4().hex
        asked = self._open[request_id] = _Question()
        lease.say(Ask(replace(forms.request(request_id, [question]), timeout=seconds)), self._obey)
        try:
            with anyio.move_on_after(seconds + DAEMON_SLACK):
                await asked.is_over.wait()
        finally:
            del self._open[request_id]
            lease.say(Withdraw(request_id))
        if asked.answer is None:
            raise NoAnswer("Cuelight's daemon is not there")
        if asked.answer.ending is Ending.EXPIRED and not options_for_a_grid((question,)):
            raise NoAnswer(f"nobody answered in time; with 1 to {MAX_OPTIONS} options it takes only a press")
        if asked.answer.ending is not Ending.CHOSEN:
            raise NoAnswer(_WHY_NOT[asked.answer.ending])
        lease.say(Receipt(asked.answer.receipt))
        return forms.answers([question], asked.answer)[0][0]

    async def _connect(self, caller: str) -> Lease:
        if not self._is_launched:  # else that is the launcher's job, and it has the user's environment
            with suppress(UserError, OSError):
                await anyio.to_thread.run_sync(client.ensure_daemon_with_devices, self._socket)
        if self._lease is None:
            describe = own_description(self._label, caller)
            hint = os.environ.get("CUELIGHT_LEASE", "")
            self._lease = Lease(self._socket, "mcp", describe, own_terminal(()), within=hint)
            self._lease.on_loss = self._give_up
            self._tasks.start_soon(self._lease.keep)
        return self._lease

    def _obey(self, order: Order) -> None:
        if not isinstance(order, Answer):
            return
        if asked := self._open.get(order.id):
            asked.answer = order
            asked.is_over.set()
        elif self._lease and order.ending is Ending.CHOSEN:  # the press crossed with the cancellation
            self._lease.say(Receipt(order.receipt, delivered=False))

    def _give_up(self) -> None:
        for asked in self._open.values():
            asked.is_over.set()
