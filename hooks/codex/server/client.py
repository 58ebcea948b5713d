"""A second client of a Codex app-server, which follows its threads.

One of these lives as long as one connection, because request ids start again when a server does.
"""

import logging
import time
import uuid
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any

import anyio
import anyio.lowlevel
from msgspec.structs import replace

from hooks.codex import turn_news
from hooks.codex.hooked import transcript
from hooks.codex.server import dialect, items, orders
from hooks.codex.server.dialect import AboutThread, FileApproval, Thread, Turn
from hooks.codex.server.prompts import prepare
from hooks.codex.server.rpc import Declined, Envelope, Rpc, read_as
from hooks.codex.server.screens import Screens, Sign
from hooks.codex.server.threads import Family, KnownThread, OpenRequest
from hooks.codex.server.turns import Turns
from hooks.decoding.json_data import BadJson, TooLarge
from hooks.decoding.transcripts import TAIL
from hooks.sessions.events import Asked, ContextUsed, Settled
from hooks.sessions.work import plan_in, share_of
from hooks.system import System
from scenes.messages import Answer, Describe, End, Order, Quota, Stalled, Title
from scenes.model import Prompt

log = logging.getLogger("cuelight")

Job = Coroutine[None, None, None]

SERVER_LOST = End(stay=True, reason="its app-server has gone")


class ServerClient:
    def __init__(self, rpc: Rpc, screens: Screens, told: items.Told, since: float = inf) -> None:
        """A turn that has ended `since` that wall time is still news, although we were not connected."""
        self._rpc, self._screens, self._since = rpc, screens, since
        self._turns = Turns(rpc, told, self._start, self._note_use)
        self._quota: list[Quota] = []
        self._threads: dict[str, KnownThread] = {}
        self._has_caught_up = False
        self._prefix = f"codex-{uuid.uuid4().hex[:6]}-"
        self._post, self._jobs = anyio.create_memory_object_stream[Callable[[], Job]](inf)

    async def run(self) -> None:
        self._screens.on_change = partial(self._start, self._look_around)
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._follow)
                async for job in self._jobs:
                    tasks.start_soon(job)
        finally:
            self._post.close()
            self._jobs.close()
            for thread in list(self._threads.values()):
                self._forget(thread, SERVER_LOST if self._rpc.is_lost else End())
                await anyio.lowlevel.cancel_shielded_checkpoint()  # A press on another row goes first.

    def _obey(self, root_id: str, order: Order) -> None:
        """A lease hands every order to the chat that has spoken last, so that need not be the one."""
        families = sorted(self._families(), key=lambda family: family.root.id != root_id)
        if family := next((each for each in families if each.session.expects(order)), None):
            family.session.obey(order)
        elif families and not isinstance(order, Answer):  # Its sender is told that it has come too late.
            families[0].session.obey(order)

    def _families(self) -> list[Family]:
        return [thread.family for thread in self._threads.values() if thread.family]

    def _start(self, job: Callable[..., Job], *arguments: Any) -> None:
        with suppress(anyio.ClosedResourceError):
            self._post.send_nowait(partial(job, *arguments))

    def _later(self, order: Callable[..., Job], *arguments: Any) -> None:
        self._start(order, self._rpc, *arguments)

    async def _follow(self) -> None:
        await self._find_threads()
        self._has_caught_up = True
        async for envelope in self._rpc.incoming:
            if envelope.id is not None:
                await self._asked(envelope.id, envelope)
            elif shape := dialect.NOTIFICATIONS.get(envelope.method or ""):
                with suppress(TooLarge):
                    await self._told(read_as(shape, envelope.params))

    async def _told(self, news: dialect.Notification) -> None:
        if isinstance(news, dialect.ThreadStarted):
            await self._thread(news.thread.id, news.thread)
            return
        if isinstance(news, dialect.LimitsChanged):
            self._take_quota(turn_news.quota(news.windows))
            return
        leaving = isinstance(news, dialect.Closed) or (
            isinstance(news, dialect.StatusChanged) and news.status.type == dialect.NOT_LOADED
        )
        thread = self._threads.get(news.thread_id) if leaving else await self._thread(news.thread_id)
        if thread is None:
            return
        match news:
            case _ if leaving:
                self._forget(thread, End(stay=True))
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
                if thread.is_root:
                    thread.tell(Stalled())
            case dialect.ItemCompleted(item=item) if item.id in thread.background:
                thread.background.remove(item.id)
            case dialect.ItemCompleted(item=item):
                thread.calls.pop(item.id, None)
                await self._turns.hear_items(thread, [item], is_late=not thread.is_in_a_turn)
            case dialect.Trouble(error=error, will_retry=True) if thread.is_root:
                thread.tell(Stalled(", ".join(map(str, filter(None, (error.http_status, error.message))))))
            case dialect.SettingsChanged():
                thread.take_settings(news.thread_settings)
            case dialect.ReadStateChanged():
                thread.is_unread = news.read_state.first_unread is not None
                if thread.is_root and not thread.is_unread:
                    await self._note_use(thread)
            case dialect.PlanChanged() if thread.is_root:
                thread.tell(*plan_in(news.plan, "step"))
            case dialect.UsageChanged(token_usage=usage) if thread.is_root:
                thread.tell(ContextUsed(share_of(usage.last.total_tokens, usage.model_context_window)))
            case dialect.GoalChanged() | dialect.GoalCleared():
                had_goal = thread.has_goal
                thread.has_goal = isinstance(news, dialect.GoalChanged) and news.goal.status == dialect.ACTIVE
                if not getattr(news, "turn_id", None) and (
                    thread.own_openings or thread.has_goal == had_goal
                ):
                    await self._note_opening(thread)
            case dialect.Resolved():
                for each in self._threads.values():
                    self._resolve(each, f"{self._prefix}{news.request_id}")
        thread.publish()

    # Threads, and which of them are on screen

    async def _find_threads(self) -> None:
        for thread_id in sorted((await self._rpc.call(dialect.ListLoaded())).data):  # the oldest first
            await self._thread(thread_id)

    async def _thread(self, thread_id: str, record: Thread | None = None) -> KnownThread | None:
        if thread_id in self._threads:
            return self._threads[thread_id]
        reading = dialect.ReadThread(thread_id)
        try:
            found = dialect.ThreadResult(record) if record else await self._rpc.call(reading)
        except Declined as error:
            log.debug("Codex: %s", error)
            return None
        if (record := found.thread).status.type == dialect.NOT_LOADED or thread_id in self._threads:
            return self._threads.get(thread_id)
        since = time.time() if self._has_caught_up else min(time.time(), self._since)
        thread = self._threads[thread_id] = KnownThread(
            thread_id, record.status, record.cwd, bool(record.name), since, record.path or ""
        )
        thread.is_unread = bool(found.read_state and found.read_state.first_unread)
        if parent_id := record.shares_terminal_with:
            if (parent := await self._thread(parent_id)) and parent.family:
                thread.family, thread.is_side_chat = parent.family, not record.parent_thread_id
                parent.family.threads.append(thread)
        elif not record.is_hidden:
            sign = Sign.OPENED if self._has_caught_up else Sign.FOUND
            await self._screens.notice(thread_id, record.cwd, sign)
            self._found_family(thread, record.name or "")
        if thread.is_root or record.status.type in (dialect.ACTIVE, dialect.SYSTEM_ERROR):
            await self._catch_up(thread)
            await self._turns.read_open_items(thread)
        thread.since = 0
        thread.publish()
        if thread.is_root:
            await self._look_around()
        return thread

    def _found_family(self, root: KnownThread, name: str) -> None:
        # A subagent can stay loaded while its root is closed and resumed.
        family = next((each for each in self._families() if each.root.id == root.id), None)
        if not family:
            source = partial(self._obey, root.id)
            say = partial(self._screens.hear, root.id, source=source)
            family = Family(root, say, partial(self._screens.shows, root.id))
        family.root, root.family = root, family
        family.send_cue = partial(self._later, orders.cue, root, self._find_threads)
        family.threads.append(root)
        family.session.publish_all_again()
        root.tell(Describe(name, root.cwd, is_automatic=True), Title(name, is_assumed=True), *self._quota)

    async def _note_opening(self, thread: KnownThread) -> None:
        """Word of its goal is the only sign that a terminal has gone back to a thread that is loaded."""
        if thread.own_openings:
            thread.own_openings -= 1
        elif family := thread.family:
            family.has_other_view = not thread.is_root or (family.has_other_view and not family.was_left)
            if thread.is_root and not self._screens.shows(thread.id):
                await self._notice(thread, Sign.OPENED)

    async def _note_use(self, thread: KnownThread) -> None:
        if self._has_caught_up and not self._screens.shows(thread.id):
            await self._notice(thread, Sign.USED)

    async def _notice(self, thread: KnownThread, sign: Sign) -> None:
        await self._screens.notice(thread.id, thread.cwd, sign)
        await self._look_around()

    async def _look_around(self) -> None:
        """Only subscribers hear of a new mode, so we stay with each chat for as long as it is on screen."""
        roots = [thread for thread in self._threads.values() if thread.is_root]
        for family in dict.fromkeys(root.family for root in roots if root.family):
            is_left = family.shows() is False
            if family.was_left and not is_left:
                family.session.publish_all_again()
            family.was_left = is_left
            family.publish()
        for root in roots:
            if self._screens.shows(root.id) and not root.subscribed:
                with suppress(Declined):  # A thread takes no subscriber before its first prompt.
                    await orders.subscribe(self._rpc, root)
                    root.publish()
            elif root.subscribed:
                await self._rest(root)

    # Turns

    async def _catch_up(self, thread: KnownThread) -> None:
        """Only subscribers hear about turns, and a short one can be over before we have subscribed."""
        turn, is_new = thread.turn, not thread.subscribed
        if thread.family is None:
            await self._rest(thread)
            return
        if not (thread.subscribed and thread.is_in_a_turn):
            with suppress(Declined):  # A thread has no history before its first prompt.
                if is_new and (thread.is_active or self._screens.shows(thread.id)):
                    await orders.subscribe(self._rpc, thread)
                turn = next(iter((await self._rpc.call(dialect.LatestTurn(thread.id))).data), None)
        await self._set_turn(thread, turn, has_missed_some=is_new)

    async def _set_turn(self, thread: KnownThread, turn: Turn | None, has_missed_some: bool = False) -> None:
        await self._turns.take(thread, turn)
        if has_missed_some and turn and turn.completed_at and thread.is_news:  # It has told of the quota.
            self._take_quota(
                turn_news.quota(transcript.limits_in(System().read_tail(thread.transcript, TAIL)))
            )
        thread.publish()
        if turn:
            await self._rest(thread)

    def _take_quota(self, quota: list[Quota]) -> None:
        """It is the account's, and so that of every chat."""
        self._quota = quota or self._quota
        for family in dict.fromkeys(self._families()):
            family.session.hear(*quota)
            family.publish()

    async def _rest(self, thread: KnownThread) -> None:
        """A subscriber keeps a thread loaded. The server also subscribes us to some by itself."""
        if thread.is_active or thread.is_in_a_turn:
            return
        for request_id in list(thread.requests):
            self._resolve(thread, request_id)
        if not (thread.is_root and self._screens.shows(thread.id)):
            thread.subscribed = False
            with suppress(Declined):
                await self._rpc.call(dialect.Unsubscribe(thread.id))

    # Requests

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
        request, reply = prepare(request_id, method, params, changes, thread.project)
        thread.asked[getattr(params, "item_id", request.tool)] = True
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

    def _forget(self, thread: KnownThread, end: End) -> None:
        del self._threads[thread.id]
        thread.tell(*map(Settled, [*thread.requests, *thread.questions]))
        thread.requests.clear()
        thread.background.clear()
        if family := thread.family:
            family.threads.remove(thread)
            family.publish()
            family.check_screen()
            if thread.is_root:
                family.say(end)


def _read_request(envelope: Envelope) -> AboutThread | None:
    """Of one that we cannot read, we still learn which row waits."""
    for shape in dialect.REQUESTS.get(envelope.method or "", AboutThread), AboutThread:
        with suppress(BadJson):
            return read_as(shape, envelope.params)
    return None
