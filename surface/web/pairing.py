"""Pairing from a link that no person is known to have asked for.

The browser gets its token at once, but that opens nothing until someone holds Approve on another surface.
"""

import secrets
from collections.abc import Callable

from scenes.events import Said
from scenes.messages import Answer, Ask, Describe, End, Order, Receipt
from scenes.model import AgentId, Request
from surface.host import Host

TIMEOUT = 120  # seconds

_DETAIL = (
    "{name} would be able to read and answer every request.\n"
    "Approve only if you have just opened a link, and its page shows the number {number}."
)


class PendingPairings:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.numbers: dict[str, str] = {}  # the one that each browser shows while it waits, by its token

    def ask_about(self, token: str, name: str, admit: Callable[[], None]) -> None:
        agent = AgentId("", "cuelight", secrets.token_hex(16))
        number = self.numbers[token] = f"{secrets.randbelow(10_000):04}"

        def obey(order: Order) -> None:
            del self.numbers[token]
            self._host.apply(Said(agent, End()))
            if isinstance(order, Answer) and order.index is not None:
                if order.approves:
                    admit()
                self._host.apply(Said(agent, Receipt(order.receipt), obey))

        detail = _DETAIL.format(name=name, number=number)
        request = Request("pair", "Pair a browser", detail=detail, hold=True, timeout=TIMEOUT)
        self._host.apply(Said(agent, Describe(f"{number} {name}")))
        self._host.apply(Said(agent, Ask(request), obey))
