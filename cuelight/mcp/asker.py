"""Asking a person through a lease."""

from functools import partial

import anyio

from cuelight.launch.lease import Lease
from scenes.messages import Answer, Ask, Order, Receipt, Withdraw
from scenes.model import Ending, Request


class Asker:
    def __init__(self, lease: Lease) -> None:
        self.lease = lease
        self._waiting: dict[str, anyio.Event] = {}
        self._answers: dict[str, Answer] = {}
        self.refusal = ""  # why the daemon has turned the latest request's connection away, if it has
        lease.on_loss, lease.on_refusal = self._give_up, partial(setattr, self, "refusal")

    async def ask(self, request: Request) -> Answer | None:
        """Returns None if the connection is lost. Cancelling this withdraws the request."""
        self.refusal = ""
        is_over = self._waiting[request.id] = anyio.Event()
        self.lease.say(Ask(request), self._receive)
        try:
            await is_over.wait()
        finally:
            del self._waiting[request.id]
            answer = self._answers.pop(request.id, None)
            self.lease.say(Withdraw(request.id))
        if answer and answer.ending is Ending.CHOSEN:
            self.lease.say(Receipt(answer.receipt))
        return answer

    def _receive(self, order: Order) -> None:
        if isinstance(order, Answer) and order.id in self._waiting:
            self._answers[order.id] = order
            self._waiting[order.id].set()
        elif isinstance(order, Answer) and order.ending is Ending.CHOSEN:  # It crossed with the withdrawal.
            self.lease.say(Receipt(order.receipt, delivered=False))

    def _give_up(self) -> None:
        for is_over in self._waiting.values():
            is_over.set()
