"""The calls to an app-server that carry out an answer, Stop or a cue."""

import logging
import uuid
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from hooks.codex.server import dialect
from hooks.codex.server.rpc import Declined, Rpc
from hooks.codex.server.threads import KnownThread
from hooks.requests.wording import rejection
from scenes.messages import Answer, Cue, TurnOrder

log = logging.getLogger("cuelight")

_HAS_BEGUN = "another turn has begun"


async def answer(
    rpc: Rpc, thread: KnownThread, reply: Callable[[Answer], dict[str, Any]], order: Answer
) -> None:
    """Its receipt is confirmed when the server says that the request is resolved."""
    # The reason goes first, since the model goes on once it has the refusal.
    if order.reason and thread.turn:
        with suppress(Declined):
            await rpc.call(
                dialect.Steer(thread.id, thread.turn.id, dialect.text_input(rejection(order.reason)))
            )
    if not (asked := thread.requests.get(order.id)):
        thread.confirm(order.receipt, False)
        return
    asked.receipt = order.receipt
    if thread.family and not thread.is_root:
        thread.family.has_leftover = True
        thread.family.check_screen()
    await rpc.send(id=asked.server_id, result=reply(order))


async def steer(rpc: Rpc, thread: KnownThread, message: list[dict[str, str]], receipt: int) -> None:
    with _confirming(thread, receipt):
        await rpc.call(dialect.Steer(thread.id, thread.turn.id if thread.turn else "", message))


async def stop(rpc: Rpc, thread: KnownThread, order: TurnOrder) -> None:
    items = thread.items  # The next turn gets a new dict.
    listing = dialect.ListTerminals(thread.id)
    with suppress(Declined):
        if any(terminal.item_id not in items for terminal in (await rpc.call(listing)).data):
            await read_items(rpc, thread, order.turn)
    with _confirming(thread, order.receipt):
        await rpc.call(dialect.Interrupt(thread.id, order.turn))
        # An interrupted command runs on as a background terminal. Those of earlier turns are spared.
        for terminal in (await rpc.call(listing)).data:
            if terminal.item_id in items:
                await rpc.call(dialect.EndTerminal(thread.id, terminal.process_id))


async def cue(rpc: Rpc, thread: KnownThread, find_threads: Callable[[], Awaitable[None]], order: Cue) -> None:
    """It goes through Codex's queue, from which a message starts a turn of its own or none at all."""
    try:
        await find_threads()  # The shared server says nothing of a side chat before its first prompt.
        reason = await _obstacle(rpc, thread) or await _start_turn(rpc, thread, order.text)
    except Declined as error:
        log.warning("Codex declined: %s", error)
        reason = "Codex has declined it"
    except BaseException:
        thread.confirm(order.receipt, False, "Codex's app-server was lost")
        raise
    thread.confirm(order.receipt, not reason, reason)
    thread.publish()


async def _obstacle(rpc: Rpc, thread: KnownThread) -> str:
    latest = []
    with suppress(Declined):  # A thread has no history before its first prompt.
        latest = (await rpc.call(dialect.LatestTurn(thread.id))).data
    if thread.is_active or (thread.turn and any(turn.id != thread.turn.id for turn in latest)):
        return _HAS_BEGUN
    return "" if thread.family and thread.family.is_in_sight() else "that chat is no longer on screen"


async def _start_turn(rpc: Rpc, thread: KnownThread, text: str) -> str:
    """Returns why it has started none. With no other parameter, the model and the mode stay as they are."""
    thread.is_cued = True
    queued = await rpc.call(dialect.Queue(thread.id, str(uuid.uuid4()), dialect.text_input(text)))
    try:
        await rpc.call(dialect.StartQueued(thread.id, queued.queued_submission.id))
    except Declined:  # Either it has started by itself, or it waits behind a turn.
        if (await rpc.call(dialect.DeleteQueued(thread.id, queued.queued_submission.id))).deleted:
            return _HAS_BEGUN
    return ""


async def subscribe(rpc: Rpc, thread: KnownThread, with_turns: bool = False) -> dialect.Thread:
    thread.own_openings += 1
    try:
        subscription = await rpc.call(dialect.Subscribe(thread.id, exclude_turns=not with_turns))
    except Declined:
        thread.own_openings -= 1
        raise
    thread.subscribed = True
    thread.take_settings(subscription.settings)
    return subscription.thread


async def read_items(rpc: Rpc, thread: KnownThread, turn_id: str) -> None:
    """For those that began before we subscribed. No lighter call lists an item still in progress."""
    items = thread.items
    with suppress(Declined):
        whole = await subscribe(rpc, thread, with_turns=True)
        for item in (item for turn in whole.turns if turn.id == turn_id for item in turn.items):
            items.setdefault(item.id, item.changes)
            if item.status == dialect.IN_PROGRESS:
                thread.begin(item)


@contextmanager
def _confirming(thread: KnownThread, receipt: int) -> Iterator[None]:
    try:
        yield
    except Declined as error:
        log.warning("Codex declined: %s", error)
        thread.confirm(receipt, False)
    else:
        thread.confirm(receipt, True)
