"""What Codex's and Claude Code's hooks share: the payload, the blocked call, and open requests."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any, Protocol

import msgspec
from msgspec import Raw, Struct

from scenes.messages import Answer, Ask, News, Order, Receipt, Source, Withdraw
from scenes.model import MAX_REQUESTS, Ending, Name, Request

REJECTION = "The user rejected this action."

_serials = count(1)


class BackgroundTask(Struct):
    id: str = ""


class Payload(Struct):
    hook_event_name: str
    session_id: Name
    cwd: str | None = None
    agent_id: str | None = None  # set for a subagent
    tool_name: str = ""
    tool_input: Any = None
    tool_use_id: str | None = None
    tool_response: Raw = Raw()  # can be huge, and is seldom needed
    source: Any = None
    reason: Any = None
    error: Any = None
    message: str | None = None
    notification_type: str | None = None
    last_assistant_message: str | None = None
    background_tasks: list[BackgroundTask] | None = None


class Call(Protocol):
    """One run of the relay, blocked until it has a reply."""

    started: float  # seconds since the epoch, by the agent's clock
    timeout: float
    on_gone: Callable[[], None] | None

    def reply(self, output: bytes = b"", delivered: Callable[[bool], None] | None = None) -> None: ...


@dataclass(eq=False)
class Asked:
    payload: Payload
    request: Request
    call: Call | None  # None once the hook has returned


class HookSession:
    """One conversation, seen through its hooks."""

    def __init__(self, say: Callable[[News, Source], None]) -> None:
        self._outlet = say
        self._asked: dict[str, Asked] = {}

    def hear(self, payload: Payload, call: Call) -> None:
        raise NotImplementedError

    def release(self) -> None:
        """Another path has taken over, so every hook returns with no decision."""
        self._withdraw(lambda asked: True)

    def obey(self, order: Order) -> None:
        if not isinstance(order, Answer) or not (asked := self._asked.get(order.id)):
            return
        call, asked.call = asked.call, None
        if order.ending in (Ending.CHOSEN, Ending.WITHDRAWN) or len(self._asked) > MAX_REQUESTS:
            del self._asked[order.id]
        if call and order.index is not None:
            self._deliver(call, permission(self._decision(asked, order.index)), order.receipt)
        elif call:
            call.reply()

    def _decision(self, asked: Asked, index: int) -> dict[str, Any]:
        return {"behavior": "allow"} if index == 0 else {"behavior": "deny", "message": REJECTION}

    def _hook_gone(self, asked: Asked) -> None:
        self._say(Withdraw(asked.request.id, to_keyboard=True))

    def _say(self, news: News) -> None:
        self._outlet(news, self.obey)

    def _deliver(self, call: Call, output: dict[str, Any], receipt: int) -> None:
        call.reply(msgspec.json.encode(output), lambda delivered: self._say(Receipt(receipt, delivered)))

    def _ask(self, asked: Asked) -> None:
        self._asked[asked.request.id] = asked
        if asked.call:
            asked.call.on_gone = lambda: self._hook_gone(asked)
        self._say(Ask(asked.request))

    def _withdraw(self, settled: Callable[[Asked], bool]) -> None:
        for asked in [asked for asked in self._asked.values() if settled(asked)]:
            self._asked.pop(asked.request.id, None)
            if asked.call:
                asked.call.reply()
            self._say(Withdraw(asked.request.id))


def new_id() -> str:
    return f"hook-{next(_serials)}"


def permission(decision: dict[str, Any]) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}
