"""What a thread's turn has done, how it has ended, and what it has left running."""

import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from math import inf

import anyio

from hooks.codex.server import async_questions, dialect, items, orders
from hooks.codex.server.dialect import Item, Turn
from hooks.codex.server.rpc import Declined, Rpc
from hooks.codex.server.threads import KnownThread
from hooks.sessions.events import Offered, Settled
from scenes.messages import Prompted, Stop

GOES_ON_WITHIN = 1.0  # seconds, from one turn of a goal to the next
BACKGROUND_POLL = 1.0
QUICKEST_ANSWER = 2.0  # A person needs this many seconds from the start of a turn to answer a request.


class Turns:
    def __init__(
        self,
        rpc: Rpc,
        told: items.Told,
        start: Callable[..., None],
        on_prompt: Callable[[KnownThread], Awaitable[None]],
    ) -> None:
        """`start` runs a job in the background, with any arguments."""
        self._rpc, self._told, self._start, self._on_prompt = rpc, told, start, on_prompt

    async def take(self, thread: KnownThread, turn: Turn | None) -> None:
        """For the thread's latest turn, whether or not that has changed."""
        before, thread.turn = thread.turn, turn
        is_another = turn and not (before and before.id == turn.id)
        if is_another:
            thread.begin_turn(is_first=not before)
        if is_another or not thread.is_in_a_turn:
            thread.calls.clear()
            thread.tell(*map(Settled, thread.questions))
            thread.questions.clear()
        if thread.is_root:
            stop = partial(self._start, orders.stop, self._rpc, thread)
            thread.tell(Offered(Stop, stop if thread.is_in_a_turn else None))
        if turn and (is_another or (before and before.status != turn.status)):
            thread.is_being_read = True
            if is_another:
                await self._read(thread, turn)
            await self._note_outcome(thread, turn)
            thread.is_being_read = False

    async def read_open_items(self, thread: KnownThread) -> None:
        """A thread may be deep in a command that began before we came."""
        if thread.turn and thread.is_in_a_turn:
            await orders.read_items(self._rpc, thread, thread.turn.id)
            _note_unseen_starts(thread, thread.turn, thread.items)

    async def hear_items(self, thread: KnownThread, done: list[Item], is_late: bool = False) -> None:
        for item in done:
            thread.plan = item.plan or thread.plan
            if self._told.add(item.id):
                if thread.is_root and items.is_prompt(item):
                    await self._on_prompt(thread)
                thread.tell(*items.news_of(item, thread, is_cut_short=is_late))
        if thread.is_in_a_turn:
            send = partial(self._start, orders.steer, self._rpc, thread)
            thread.tell(*async_questions.hear(done, thread.questions, send))

    async def _read(self, thread: KnownThread, turn: Turn) -> None:
        """For all that has happened in it before we heard of it."""
        was_told = thread.since and _end_of(turn) in self._told  # over an earlier connection
        thread.is_news = thread.is_in_a_turn or (turn.ended >= thread.since and not was_told)
        listing, done, is_whole = dialect.LatestItems(thread.id, turn.id), [], False
        if thread.is_news or thread.is_unread:
            with suppress(Declined):
                done = [entry.item for entry in reversed((await self._rpc.call(listing)).data)]
                is_whole = len(done) < listing.limit
        thread.plan = next((item.plan for item in reversed(done) if item.plan), "")
        if not thread.is_news:
            return
        if turn.id not in self._told and (turn.started_at or inf) < int(thread.since):
            is_whole = False  # An earlier daemon may have counted what it has done so far.
            for item in done:
                if not items.is_prompt(item):
                    self._told.add(item.id)
        if self._told.add(turn.id) and thread.is_root:
            thread.tell(Prompted(tells_calls=is_whole))
        _note_unseen_starts(thread, turn, (item.id for item in done))
        await self.hear_items(thread, [*filter(items.is_prompt, turn.items), *done])

    async def _note_outcome(self, thread: KnownThread, turn: Turn) -> None:
        is_complete = turn.status == dialect.COMPLETED and thread.is_root and thread.is_news
        thread.was_refused = is_complete and await self._is_empty(thread, turn)
        thread.may_go_on = is_complete and thread.has_goal
        if thread.may_go_on:
            self._start(_await_next_turn, thread, turn)
        if is_complete and thread.plan and not thread.is_unread:
            await self._mark_unread(thread)
        if not thread.is_in_a_turn:
            left = await self._background_of(thread)
            await self.hear_items(thread, [each for each in left if each.id in thread.items], is_late=True)
            if left and not thread.background:
                self._start(self._watch_background, thread)
            thread.background = {each.id for each in left}
            self._told.add(_end_of(turn))

    async def _mark_unread(self, thread: KnownThread) -> None:
        """Codex does so only after an answer. Without the mark, nothing tells when a plan's dialog closes."""
        with suppress(Declined):
            if state := (await self._rpc.call(dialect.ReadThread(thread.id))).read_state:
                if not state.first_unread:
                    await self._rpc.call(dialect.MarkUnread(thread.id, state.revision))
                thread.is_unread = True

    async def _is_empty(self, thread: KnownThread, turn: Turn) -> bool:
        with suppress(Declined):
            listing = dialect.LatestItems(thread.id, turn.id, limit=1)
            return not (turn.items or (await self._rpc.call(listing)).data)
        return False

    async def _background_of(self, thread: KnownThread) -> list[Item]:
        with suppress(Declined):
            return list(map(items.running, (await self._rpc.call(dialect.ListTerminals(thread.id))).data))
        return []

    async def _watch_background(self, thread: KnownThread) -> None:
        """Only a subscriber hears of a command's end, but would keep the thread and the command alive."""
        while thread.background:
            await anyio.sleep(BACKGROUND_POLL)
            if not thread.subscribed:
                left = await self._background_of(thread)
                thread.background &= {each.id for each in left}
                thread.publish()


def _end_of(turn: Turn) -> str:
    return f"end of {turn.id}"


def _note_unseen_starts(thread: KnownThread, turn: Turn, item_ids: Iterable[str]) -> None:
    """No item says whether a person was asked about it before we subscribed."""
    if thread.is_supervised and time.time() - (turn.started_at or 0) > QUICKEST_ANSWER:
        thread.asked |= dict.fromkeys(item_ids)


async def _await_next_turn(thread: KnownThread, ended: Turn) -> None:
    await anyio.sleep(GOES_ON_WITHIN)
    if thread.turn and thread.turn.id == ended.id:
        thread.may_go_on = False
        thread.publish()
