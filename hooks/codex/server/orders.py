"""The calls to an app-server that carry out an answer, Stop or Retry."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from hooks.codex.server import dialect
from hooks.codex.server.rpc import Declined, Rpc
from hooks.codex.server.threads import KnownThread
from hooks.requests.wording import rejection
from scenes.messages import Answer, TurnOrder

log = logging.getLogger("cuelight")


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


async def retry(rpc: Rpc, thread: KnownThread, order: TurnOrder) -> None:
    with _confirming(thread, order.receipt):
        latest = (await rpc.call(dialect.LatestTurn(thread.id))).data
        if [(turn.id, turn.status) for turn in latest] != [(order.turn, dialect.FAILED)]:
            raise Declined("another turn has begun, which a retry would join")
        await rpc.call(dialect.StartTurn(thread.id))


async def read_items(rpc: Rpc, thread: KnownThread, turn_id: str) -> None:
    """For those that began before we subscribed. No lighter call lists an item still in progress."""
    items = thread.items
    with suppress(Declined):
        whole = await rpc.call(dialect.Subscribe(thread.id, exclude_turns=False))
        for item in (item for turn in whole.thread.turns if turn.id == turn_id for item in turn.items):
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
