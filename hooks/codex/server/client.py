"""A second client of a Codex app-server: follows its threads, and carries out the board's orders.

One of these lives as long as one connection, because request ids start again when a server does.
"""

import logging
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from typing import Any

import anyio
import anyio.lowlevel
import msgspec
from msgspec.structs import replace

from hooks.codex.server import dialect
from hooks.codex.server.async_questions import AsyncQuestions
from hooks.codex.server.dialect import AboutThread, Change, FileApproval, Thread, ThreadStatus, Turn
from hooks.codex.server.prompts import prepare
from hooks.codex.server.rpc import Declined, Envelope, Rpc
from hooks.codex.standing import ThreadStanding, work_of
from hooks.requests.links import real_path
from hooks.requests.project import Project
from hooks.requests.wording import rejection
from hooks.sessions.feed import Outlet
from hooks.sessions.standing import progress_of, steps_in
from scenes.messages import (
    Answer,
    Ask,
    Describe,
    End,
    News,
    Order,
    Receipt,
    Report,
    Retry,
    Stop,
    Title,
    Withdraw,
)
from scenes.model import BUSY, Ending, Prompt, Request, State

log = logging.getLogger("cuelight")

_DOUBT = "Codex is showing a prompt that the pad cannot follow"
_OUTCOMES = {
    dialect.COMPLETED: State.SUCCESS,
    dialect.INTERRUPTED: State.CANCELLED,
    dialect.FAILED: State.ERROR,
}


@dataclass
class _KnownThread:
    id: str
    root: str | None  # the thread whose row it shares; None if it is hidden
    status: ThreadStatus
    cwd: str
    standing: ThreadStanding
    turn: Turn | None = None
    subscribed: bool = False
    published: Report | None = None
    items: dict[str, list[Change]] = field(default_factory=dict)  # of this turn
    questions: AsyncQuestions = field(default_factory=AsyncQuestions)
    leftover: bool = False  # a subagent's prompt that the pad has answered may still be on screen
    doubt: str | None = None  # the id of the stand-in that keeps this row's answers dark


@dataclass
class _Open:
    thread: _KnownThread
    server_id: int | str
    reply: Callable[[Answer], dict[str, Any]] | None
    queue: str | None  # Codex shows the oldest of one queue, but a newer queue covers an older one
    receipt: int | None = None


class ServerClient:
    def __init__(self, rpc: Rpc, outlet: Outlet) -> None:
        self._rpc, self._outlet = rpc, outlet
        self._threads: dict[str, _KnownThread] = {}
        self._open: dict[str, _Open] = {}
        self._prefix = f"codex-{uuid.uuid4().hex[:6]}-"
        self._post, self._orders = anyio.create_memory_object_stream[Order](inf)

    async def run(self) -> None:
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._follow)
                async for order in self._orders:
                    tasks.start_soon(self._carry_out, order)
        finally:
            self._post.close()
            self._orders.close()
            for thread in list(self._threads.values()):
                self._forget(thread)
                await anyio.lowlevel.cancel_shielded_checkpoint()  # a press on another row goes first

    def obey(self, order: Order) -> None:
        with suppress(anyio.ClosedResourceError):
            self._post.send_nowait(order)

    # Following

    async def _follow(self) -> None:
        for thread_id in (await self._rpc.call(dialect.ListLoaded())).data:
            await self._thread(thread_id)
        async for envelope in self._rpc.incoming:
            if envelope.id is not None:
                await self._asked(envelope)
            elif shape := dialect.NOTIFICATIONS.get(envelope.method or ""):
                await self._told(msgspec.json.decode(envelope.params, type=shape))

    async def _told(self, news: dialect.ThreadStarted | AboutThread) -> None:
        if isinstance(news, dialect.ThreadStarted):
            await self._thread(news.thread.id, news.thread)
            return
        leaving = isinstance(news, dialect.Closed) or (
            isinstance(news, dialect.StatusChanged) and news.status.type == dialect.NOT_LOADED
        )
        thread = self._threads.get(news.thread_id) if leaving else await self._thread(news.thread_id)
        match news:
            case _ if thread is None:
                pass
            case _ if leaving:
                self._forget(thread)
            case dialect.StatusChanged():
                thread.status = news.status
                await self._catch_up(thread)
            case dialect.TurnChanged():
                await self._set_turn(thread, news.turn)
            case dialect.Renamed() if thread.root == thread.id:
                title = thread.standing.title_after(news.thread_name, thread.turn is not None)
                self._say(thread, Describe(news.thread_name or "", is_automatic=True), title)
            case dialect.ItemStarted():
                thread.items[news.item.id] = news.item.changes
                thread.standing.begin(news.item)
                self._publish(thread)
            case dialect.ItemCompleted() if thread.turn and thread.turn.status == dialect.IN_PROGRESS:
                thread.standing.calls.pop(news.item.id, None)
                self._say(thread, *thread.questions.hear([news.item]))
                self._publish(thread)
            case dialect.PlanChanged() if thread.root == thread.id:
                if (steps := steps_in(news.plan, "step")) is not None:
                    self._say(thread, progress_of(steps))
            case dialect.UsageChanged():
                thread.standing.note_usage(news.token_usage)
                self._publish(thread)
            case dialect.Resolved():
                self._resolve(f"{self._prefix}{news.request_id}")

    async def _thread(self, thread_id: str, record: Thread | None = None) -> _KnownThread | None:
        if thread_id in self._threads:
            return self._threads[thread_id]
        try:
            record = record or (await self._rpc.call(dialect.ReadThread(thread_id))).thread
        except Declined as error:
            log.debug("Codex: %s", error)
            return None
        if record.status.type == dialect.NOT_LOADED:
            return None
        thread = self._threads[thread_id] = _KnownThread(
            thread_id, None, record.status, record.cwd, ThreadStanding(record.name)
        )
        if parent_id := record.shares_terminal_with:
            parent = await self._thread(parent_id)
            thread.root = parent.root if parent else None
        elif not record.is_hidden:
            thread.root = thread_id
            self._say(thread, Describe(record.name or "", record.cwd, is_automatic=True))
            self._say(thread, Title(record.name or "", is_assumed=True))
        if record.status.type in (dialect.ACTIVE, dialect.SYSTEM_ERROR):
            await self._catch_up(thread)
            if thread.subscribed and thread.turn:  # it may be deep in a command that began before we came
                await self._read_items(thread, thread.turn.id)
                self._publish(thread)
        else:
            self._publish(thread)
        return thread

    async def _catch_up(self, thread: _KnownThread) -> None:
        """Only subscribers hear about turns, and a short one can be over before we have subscribed."""
        active = thread.status.type == dialect.ACTIVE
        turn, is_new = thread.turn, not thread.subscribed
        if thread.root is None:
            if not active:
                await self._unsubscribe(thread)
            return
        if not (thread.subscribed and turn and turn.status == dialect.IN_PROGRESS):
            with suppress(Declined):  # a thread has no history before its first prompt
                if active and not thread.subscribed:
                    await self._rpc.call(dialect.Subscribe(thread.id))
                    thread.subscribed = True
                turn = next(iter((await self._rpc.call(dialect.LatestTurn(thread.id))).data), None)
        await self._set_turn(thread, turn)
        if is_new and turn and turn.status == dialect.IN_PROGRESS:
            with suppress(Declined):
                entries = (await self._rpc.call(dialect.LatestItems(thread.id, turn.id))).data
                self._say(thread, *thread.questions.hear(entry.item for entry in reversed(entries)))

    async def _set_turn(self, thread: _KnownThread, turn: Turn | None) -> None:
        before, thread.turn = thread.turn, turn
        if before and turn and before.id != turn.id:
            # The user has typed a new prompt, so no dialog of the last turn can still be on screen.
            thread.items, thread.leftover = {}, False
        if not (before and turn and before.id == turn.id and turn.status == dialect.IN_PROGRESS):
            thread.standing.calls.clear()
            self._say(thread, *thread.questions.close())
        self._publish(thread)
        self._mind_screen(thread)
        if turn and turn.status != dialect.IN_PROGRESS and thread.status.type != dialect.ACTIVE:
            await self._unsubscribe(thread)

    async def _unsubscribe(self, thread: _KnownThread) -> None:
        """A subscriber keeps a thread loaded. The server also subscribes us to some by itself."""
        thread.subscribed = False
        for request_id in [key for key, asked in self._open.items() if asked.thread is thread]:
            self._resolve(request_id)
        with suppress(Declined):
            await self._rpc.call(dialect.Unsubscribe(thread.id))

    def _publish(self, thread: _KnownThread) -> None:
        """A row is running for as long as any of its threads is."""
        if not (root := self._threads.get(thread.root or "")):
            return
        report = _report(root.status, root.turn)
        active = [each for each in self._family(root) if each.status.type == dialect.ACTIVE]
        if report and report.state not in BUSY and active:
            report = Report(State.RUNNING)
        if report and report != root.published:
            root.published = report
            self._say(root, report)
        work = work_of(root.standing, (each.standing for each in active if each is not root))
        self._say(root, *root.standing.told.changes(work))

    def _family(self, root: _KnownThread) -> Iterator[_KnownThread]:
        """The threads that share its row, with itself."""
        return (each for each in self._threads.values() if each.root == root.id)

    async def _asked(self, envelope: Envelope) -> None:
        method, server_id = envelope.method or "", envelope.id
        assert server_id is not None
        params = _decode(envelope, dialect.REQUESTS.get(method, AboutThread)) or _decode(
            envelope, AboutThread
        )
        if params is None or method in dialect.FOR_PROGRAMS:
            return
        thread, request_id = await self._thread(params.thread_id), f"{self._prefix}{server_id}"
        if thread is None or request_id in self._open:
            return
        changes: list[Change] = []
        if isinstance(params, FileApproval):
            if params.item_id not in thread.items:
                await self._read_items(thread, params.turn_id)
            changes = thread.items.get(params.item_id, [])
        row = self._threads.get(thread.root or "", thread)  # a subagent may have a directory of its own
        request, reply = prepare(request_id, method, params, changes, Project(row.cwd, real_path))
        queue = "tools" if isinstance(params, dialect.Elicitation) else "commands and patches"
        is_approval = reply and not request.question
        self._open[request_id] = _Open(thread, server_id, reply, queue if is_approval else None)
        self._mind_screen(thread)
        # Among approvals the terminal shows the oldest, and ids count upwards.
        rank = server_id if isinstance(server_id, int) else 0
        # A reason travels as a message of the user's, and subagents take none.
        self._say(thread, Ask(replace(request, prompt=Prompt.SHOWN, rank=rank, takes_reason=thread is row)))

    def _mind_screen(self, thread: _KnownThread) -> None:
        """While we cannot tell which prompt the terminal shows, a stand-in goes in front of them all."""
        if not (root := self._threads.get(thread.root or "")):
            return
        family = self._family(root)
        asked = [each for each in self._open.values() if each.thread.root == root.id]
        doubtful = (
            (root.leftover and any(each.receipt is None for each in asked))
            or (len(asked) > 1 and not all(each.queue and each.queue == asked[0].queue for each in asked))
            # A side chat takes no subscribers, so we hear that it waits but not for what.
            or any(each is not root and each.status.active_flags and not each.subscribed for each in family)
        )
        if doubtful and not root.doubt:
            root.doubt = uuid.uuid4().hex
            self._say(
                root, Ask(Request(root.doubt, _DOUBT, keyboard_only=True, prompt=Prompt.SHOWN, rank=-1))
            )
        elif root.doubt and not doubtful:
            doubt, root.doubt = root.doubt, None
            self._say(root, Withdraw(doubt))

    async def _read_items(self, thread: _KnownThread, turn_id: str) -> None:
        """For those that began before we subscribed. No lighter call lists an item still in progress."""
        items = thread.items
        with suppress(Declined):
            whole = await self._rpc.call(dialect.Subscribe(thread.id, exclude_turns=False))
            for turn in whole.thread.turns:
                if turn.id == turn_id:
                    items.update({item.id: item.changes for item in turn.items if item.id not in items})
                    for item in turn.items:
                        if item.status == dialect.IN_PROGRESS:
                            thread.standing.begin(item)

    def _resolve(self, request_id: str) -> None:
        if asked := self._open.pop(request_id, None):
            self._say(asked.thread, Withdraw(request_id) if asked.receipt is None else Receipt(asked.receipt))
            self._mind_screen(asked.thread)

    def _forget(self, thread: _KnownThread) -> None:
        del self._threads[thread.id]
        for request_id, asked in list(self._open.items()):
            if asked.thread is thread:
                del self._open[request_id]
                self._say(thread, Withdraw(request_id))
        self._say(thread, *thread.questions.close())
        self._publish(thread)
        self._mind_screen(thread)
        if thread.doubt:
            self._say(thread, Withdraw(thread.doubt))
        if thread.root == thread.id:
            self._say(thread, End())

    def _say(self, thread: _KnownThread, *news: News) -> None:
        for each in news:
            if thread.root:
                self._outlet(thread.root, each, self.obey)

    # Orders

    async def _carry_out(self, order: Order) -> None:
        if isinstance(order, Answer):
            if order.ending is Ending.CHOSEN:
                asked = self._open.get(order.id)
                await (self._answer_request(order, asked) if asked else self._answer_question(order))
            return
        for thread in [each for each in self._threads.values() if each.turn and each.turn.id == order.turn]:
            try:
                done = await (
                    self._stop(thread, order) if isinstance(order, Stop) else self._retry(thread, order)
                )
            except Declined as error:
                log.warning("Codex declined: %s", error)
                done = False
            self._say(thread, Receipt(order.receipt, done))

    async def _answer_request(self, order: Answer, asked: _Open) -> None:
        thread = asked.thread
        if order.reason and thread.turn:  # first, since the model goes on as soon as it has the refusal
            with suppress(Declined):
                message = dialect.text_input(rejection(order.reason))
                await self._rpc.call(dialect.Steer(thread.id, thread.turn.id, message))
        if order.id not in self._open:
            self._say(thread, Receipt(order.receipt, delivered=False))
        elif asked.reply and asked.receipt is None:
            asked.receipt = order.receipt
            if (root := self._threads.get(thread.root or "")) and root is not thread:
                root.leftover = True
                self._mind_screen(root)
            await self._rpc.send(id=asked.server_id, result=asked.reply(order))

    async def _answer_question(self, order: Answer) -> None:
        for thread in list(self._threads.values()):
            if thread.turn and (message := thread.questions.answer(order)):
                delivered = False
                with suppress(Declined):  # the turn has just ended
                    await self._rpc.call(dialect.Steer(thread.id, thread.turn.id, message))
                    delivered = True
                self._say(thread, Receipt(order.receipt, delivered))

    async def _stop(self, thread: _KnownThread, order: Stop) -> bool:
        items = thread.items  # the next turn gets a new dict
        listing = dialect.ListTerminals(thread.id)
        with suppress(Declined):
            if any(terminal.item_id not in items for terminal in (await self._rpc.call(listing)).data):
                await self._read_items(thread, order.turn)
        await self._rpc.call(dialect.Interrupt(thread.id, order.turn))
        # An interrupted command runs on as a background terminal. Those of earlier turns are spared.
        for terminal in (await self._rpc.call(listing)).data:
            if terminal.item_id in items:
                await self._rpc.call(dialect.EndTerminal(thread.id, terminal.process_id))
        return True

    async def _retry(self, thread: _KnownThread, order: Retry) -> bool:
        latest = (await self._rpc.call(dialect.LatestTurn(thread.id))).data
        if [(turn.id, turn.status) for turn in latest] != [(order.turn, dialect.FAILED)]:
            return False  # starting a turn now would join the one that is running
        await self._rpc.call(dialect.StartTurn(thread.id))
        return True


def _report(status: ThreadStatus, turn: Turn | None) -> Report | None:
    in_progress = turn is not None and turn.status == dialect.IN_PROGRESS
    if status.type == dialect.ACTIVE:
        state = State.RUNNING
        if dialect.ON_APPROVAL in status.active_flags:
            state = State.WAITING_FOR_APPROVAL
        elif dialect.ON_USER_INPUT in status.active_flags:
            state = State.WAITING_FOR_REPLY
        return Report(state, stop=turn.id if turn and in_progress else None)
    if turn is None:
        return Report(State.ERROR if status.type == dialect.SYSTEM_ERROR else State.IDLE)
    if in_progress:
        return None  # the outcome follows the status by a moment
    if turn.status == dialect.FAILED:
        return Report(State.ERROR, turn.error.message if turn.error else "", retry=turn.id)
    said = next((item.message for item in reversed(turn.items) if item.message), "")
    return Report(_OUTCOMES.get(turn.status, State.IDLE), said)


def _decode(envelope: Envelope, shape: type[AboutThread]) -> AboutThread | None:
    try:
        return msgspec.json.decode(envelope.params, type=shape)
    except msgspec.ValidationError:
        return None
