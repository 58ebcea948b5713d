"""A second client of a Codex app-server, which follows its threads.

One of these lives as long as one connection, because request ids start again when a server does.
"""

import logging
import uuid
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any

import anyio
import anyio.lowlevel
from msgspec.structs import replace

from hooks.codex.server import async_questions, dialect, orders
from hooks.codex.server.dialect import AboutThread, FileApproval, Item, Thread, Turn
from hooks.codex.server.prompts import prepare
from hooks.codex.server.rpc import Declined, Envelope, Rpc, read_as
from hooks.codex.server.threads import Family, KnownThread, OpenRequest
from hooks.decoding.json_data import BadJson, TooLarge
from hooks.requests.links import real_path
from hooks.requests.project import Project
from hooks.sessions.events import Asked, ContextUsed, Offered, Settled
from hooks.sessions.feed import Outlet
from hooks.sessions.session import Session
from hooks.sessions.work import plan_in, share_of
from scenes.messages import Describe, End, Order, Retry, Stop, Title
from scenes.model import Prompt

log = logging.getLogger("cuelight")

Job = Coroutine[None, None, None]
# Before any news of a chat, it takes the id, the folder, and whether that has opened only this moment.
OnChat = Callable[[str, str, bool], Awaitable[None]]

GOES_ON_WITHIN = 1.0  # seconds, from one turn of a goal to the next


class ServerClient:
    def __init__(self, rpc: Rpc, outlet: Outlet, since: float = inf, on_chat: OnChat | None = None) -> None:
        """A turn that has ended `since` that wall time is still news, although we were not connected."""
        self._rpc, self._outlet, self._since, self._on_chat = rpc, outlet, since, on_chat
        self._threads: dict[str, KnownThread] = {}
        self._has_caught_up = False
        self._prefix = f"codex-{uuid.uuid4().hex[:6]}-"
        self._post, self._jobs = anyio.create_memory_object_stream[Callable[[], Job]](inf)

    async def run(self) -> None:
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._follow)
                async for job in self._jobs:
                    tasks.start_soon(job)
        finally:
            self._post.close()
            self._jobs.close()
            for thread in list(self._threads.values()):
                self._forget(thread)
                await anyio.lowlevel.cancel_shielded_checkpoint()  # A press on another row goes first.

    def obey(self, order: Order) -> None:
        for session in dict.fromkeys(family.session for family in self._families()):
            if session.expects(order):
                session.obey(order)

    def _families(self) -> list[Family]:
        return [thread.family for thread in self._threads.values() if thread.family]

    def _later(self, order: Callable[..., Job], *arguments: Any) -> None:
        with suppress(anyio.ClosedResourceError):
            self._post.send_nowait(partial(order, self._rpc, *arguments))

    async def _follow(self) -> None:
        for thread_id in sorted((await self._rpc.call(dialect.ListLoaded())).data):  # the oldest first
            if (thread := await self._thread(thread_id)) and thread.is_root and self._since < inf:
                await self._find_missed_turn(thread)
        self._has_caught_up = True
        async for envelope in self._rpc.incoming:
            if envelope.id is not None:
                await self._asked(envelope.id, envelope)
            elif shape := dialect.NOTIFICATIONS.get(envelope.method or ""):
                with suppress(TooLarge):
                    await self._told(read_as(shape, envelope.params))

    async def _find_missed_turn(self, thread: KnownThread) -> None:
        with suppress(Declined):
            for turn in [] if thread.turn else (await self._rpc.call(dialect.LatestTurn(thread.id))).data:
                if (turn.completed_at or 0) >= int(self._since):
                    await self._set_turn(thread, turn)

    async def _told(self, news: dialect.ThreadStarted | AboutThread) -> None:
        if isinstance(news, dialect.ThreadStarted):
            await self._thread(news.thread.id, news.thread)
            return
        leaving = isinstance(news, dialect.Closed) or (
            isinstance(news, dialect.StatusChanged) and news.status.type == dialect.NOT_LOADED
        )
        thread = self._threads.get(news.thread_id) if leaving else await self._thread(news.thread_id)
        if thread is None:
            return
        match news:
            case _ if leaving:
                self._forget(thread)
            case dialect.StatusChanged():
                thread.status = news.status
                await self._catch_up(thread)
            case dialect.TurnChanged():
                await self._set_turn(thread, news.turn)
            case dialect.Renamed(thread_name=name) if thread.is_root:
                # Codex names a chat by itself after its first prompt, and announces that as it does /rename.
                is_automatic, thread.is_named = thread.turn is not None and not thread.is_named, bool(name)
                thread.tell(
                    Describe(name or "", is_automatic=True), Title("" if is_automatic else name or "")
                )
            case dialect.ItemStarted():
                thread.items[news.item.id] = news.item.changes
                thread.begin(news.item)
            case dialect.ItemCompleted() if thread.is_in_a_turn:
                thread.calls.pop(news.item.id, None)
                self._hear_questions(thread, [news.item])
            case dialect.PlanChanged() if thread.is_root:
                thread.tell(*plan_in(news.plan, "step"))
            case dialect.UsageChanged(token_usage=usage) if thread.is_root:
                thread.tell(ContextUsed(share_of(usage.last.total_tokens, usage.model_context_window)))
            case dialect.GoalChanged() | dialect.GoalCleared():
                thread.has_goal = isinstance(news, dialect.GoalChanged) and news.goal.status == dialect.ACTIVE
            case dialect.Resolved():
                for each in self._threads.values():
                    self._resolve(each, f"{self._prefix}{news.request_id}")
        self._publish(thread)

    async def _thread(self, thread_id: str, record: Thread | None = None) -> KnownThread | None:
        if thread_id in self._threads:
            return self._threads[thread_id]
        try:
            record = record or (await self._rpc.call(dialect.ReadThread(thread_id))).thread
        except Declined as error:
            log.debug("Codex: %s", error)
            return None
        if record.status.type == dialect.NOT_LOADED:
            return None
        thread = self._threads[thread_id] = KnownThread(
            thread_id, record.status, record.cwd, bool(record.name)
        )
        if parent_id := record.shares_terminal_with:
            if (parent := await self._thread(parent_id)) and parent.family:
                thread.family = parent.family
                parent.family.threads.append(thread)
        elif not record.is_hidden:
            if self._on_chat:
                await self._on_chat(thread_id, record.cwd, self._has_caught_up)
            # A subagent can stay loaded while its root is closed and resumed.
            earlier = next((each for each in self._families() if each.root.id == thread_id), None)
            family = earlier or Family(thread, Session(lambda news: self._outlet(thread_id, news, self.obey)))
            family.root, thread.family = thread, family
            family.threads.append(thread)
            family.session.publish_all_again()
            name = record.name or ""
            thread.tell(Describe(name, record.cwd, is_automatic=True), Title(name, is_assumed=True))
            thread.tell(Offered(Retry, partial(self._later, orders.retry, thread)))
        if record.status.type in (dialect.ACTIVE, dialect.SYSTEM_ERROR):
            await self._catch_up(thread)
            if thread.subscribed and thread.turn:  # It may be deep in a command that began before we came.
                await orders.read_items(self._rpc, thread, thread.turn.id)
        self._publish(thread)
        return thread

    async def _catch_up(self, thread: KnownThread) -> None:
        """Only subscribers hear about turns, and a short one can be over before we have subscribed."""
        turn, is_new = thread.turn, not thread.subscribed
        if thread.family is None:
            if not thread.is_active:
                await self._unsubscribe(thread)
            return
        if not (thread.subscribed and thread.is_in_a_turn):
            with suppress(Declined):  # A thread has no history before its first prompt.
                if thread.is_active and not thread.subscribed:
                    await self._rpc.call(dialect.Subscribe(thread.id))
                    thread.subscribed = True
                turn = next(iter((await self._rpc.call(dialect.LatestTurn(thread.id))).data), None)
        await self._set_turn(thread, turn)
        if is_new and turn and thread.is_in_a_turn:
            with suppress(Declined):
                entries = (await self._rpc.call(dialect.LatestItems(thread.id, turn.id))).data
                self._hear_questions(thread, (entry.item for entry in reversed(entries)))

    async def _set_turn(self, thread: KnownThread, turn: Turn | None) -> None:
        before = thread.turn
        if turn and not (before and (before.id, before.status) == (turn.id, turn.status)):
            is_complete = turn.status == dialect.COMPLETED and thread.is_root
            thread.was_refused = is_complete and await self._is_empty(thread, turn)
            thread.may_go_on = is_complete and thread.has_goal
            if thread.may_go_on:
                self._post.send_nowait(partial(self._await_next_turn, thread, turn))
        thread.turn = turn
        if before and turn and before.id != turn.id:
            thread.items = {}
            if thread.family and thread.is_root:  # After a new prompt, no earlier dialog can be on screen.
                thread.family.has_leftover = False
        if not (before and turn and before.id == turn.id and thread.is_in_a_turn):
            thread.calls.clear()
            thread.tell(*map(Settled, thread.questions))
            thread.questions.clear()
        if thread.is_root:
            thread.tell(
                Offered(Stop, partial(self._later, orders.stop, thread) if thread.is_in_a_turn else None)
            )
        self._publish(thread)
        if turn and not (thread.is_in_a_turn or thread.is_active):
            await self._unsubscribe(thread)

    async def _is_empty(self, thread: KnownThread, turn: Turn) -> bool:
        with suppress(Declined):
            listing = dialect.LatestItems(thread.id, turn.id, limit=1)
            return not (turn.items or (await self._rpc.call(listing)).data)
        return False

    async def _await_next_turn(self, thread: KnownThread, ended: Turn) -> None:
        await anyio.sleep(GOES_ON_WITHIN)
        if thread.turn and thread.turn.id == ended.id:
            thread.may_go_on = False
            self._publish(thread)

    async def _unsubscribe(self, thread: KnownThread) -> None:
        """A subscriber keeps a thread loaded. The server also subscribes us to some by itself."""
        thread.subscribed = False
        for request_id in list(thread.requests):
            self._resolve(thread, request_id)
        with suppress(Declined):
            await self._rpc.call(dialect.Unsubscribe(thread.id))

    def _publish(self, thread: KnownThread) -> None:
        if thread.family:
            thread.family.publish()

    def _hear_questions(self, thread: KnownThread, items: Iterable[Item]) -> None:
        thread.tell(
            *async_questions.hear(items, thread.questions, partial(self._later, orders.steer, thread))
        )

    async def _asked(self, server_id: int | str, envelope: Envelope) -> None:
        method, request_id = envelope.method or "", f"{self._prefix}{server_id}"
        params = _read_request(envelope)
        if params is None or method in dialect.FOR_PROGRAMS:
            return
        thread = await self._thread(params.thread_id)
        if not (thread and thread.family) or request_id in thread.requests:
            return
        if isinstance(params, FileApproval) and params.item_id not in thread.items:
            await orders.read_items(self._rpc, thread, params.turn_id)
        changes = thread.items.get(params.item_id, []) if isinstance(params, FileApproval) else []
        project = Project(thread.family.root.cwd, real_path)  # A subagent may have a directory of its own.
        request, reply = prepare(request_id, method, params, changes, project)
        queue = "tools" if isinstance(params, dialect.Elicitation) else "commands and patches"
        thread.requests[request_id] = OpenRequest(
            server_id, queue if reply and not request.question else None
        )
        thread.family.check_screen()
        # Among approvals the terminal shows the oldest, and ids count upwards.
        rank = server_id if isinstance(server_id, int) else 0
        # A reason travels as a message of the user's, and subagents take none.
        request = replace(request, prompt=Prompt.SHOWN, rank=rank, takes_reason=thread.is_root)
        thread.tell(Asked(request, partial(self._later, orders.answer, thread, reply) if reply else None))

    def _resolve(self, thread: KnownThread, request_id: str) -> None:
        if (asked := thread.requests.pop(request_id, None)) and thread.family:
            thread.tell(Settled(request_id))
            if asked.receipt is not None:
                thread.confirm(asked.receipt, True)
            thread.family.check_screen()

    def _forget(self, thread: KnownThread) -> None:
        del self._threads[thread.id]
        thread.tell(*map(Settled, [*thread.requests, *thread.questions]))
        thread.requests.clear()
        if family := thread.family:
            family.threads.remove(thread)
            family.publish()
            family.check_screen()
        if thread.is_root:
            self._outlet(thread.id, End(), self.obey)


def _read_request(envelope: Envelope) -> AboutThread | None:
    """Of one that we cannot read, we still learn which row waits."""
    for shape in dialect.REQUESTS.get(envelope.method or "", AboutThread), AboutThread:
        with suppress(BadJson):
            return read_as(shape, envelope.params)
    return None
