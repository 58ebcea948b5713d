"""A session turns one conversation's hooks into news for the board, and the board's orders into replies.

Sessions are pure: they have no clock, and all that they know of the world comes with a call or a sighting.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import msgspec
from msgspec.structs import replace

from hooks.decoding.payload import Payload
from hooks.decoding.relay_context import RelayContext
from hooks.requests.links import read_table
from hooks.requests.project import RealPath
from hooks.requests.timeouts import Audience, Patience
from hooks.requests.wording import rejection
from hooks.sessions.feed import Observed
from scenes.messages import Answer, Ask, News, Order, Receipt, Source, Withdraw
from scenes.model import MAX_REQUESTS, Ending, Prompt, Request

if TYPE_CHECKING:
    from hooks.routing.agent_process import AgentProcess

Decision = dict[str, Any]
Say = Callable[[News, Source], None]

ALLOW: Decision = {"behavior": "allow"}

_serials = count(1)


class Call(Protocol):
    """One run of the relay, blocked until it has a reply."""

    context: RelayContext
    agent: "AgentProcess"
    patience: Patience
    on_gone: Callable[[], None] | None

    def reply(self, output: bytes = b"", delivered: Callable[[bool], None] | None = None) -> None: ...


class ToolCall(NamedTuple):
    """Enough to know a call again. Its input can be large, so only a hash of that is kept."""

    agent_id: str | None
    tool_name: str
    input_hash: int

    @classmethod
    def of(cls, payload: Payload, tool_input: Any) -> "ToolCall":
        return cls(payload.agent_id, payload.tool_name, hash(msgspec.json.encode(tool_input, order="sorted")))


def verdict(answer: Answer, approval: Decision = ALLOW) -> Decision:
    return approval if answer.approves else {"behavior": "deny", "message": rejection(answer.reason)}


@dataclass(eq=False)
class Asked:
    id: str
    prompt: Prompt
    tool_call: ToolCall
    decide: Callable[[Answer], Decision]
    call: Call | None  # None once the hook has returned


class HookSession:
    """One conversation, seen through its hooks."""

    has_file_feed = False  # which would correct a state that has gone stale
    transcript = ""  # the path of that feed, where the next daemon could not find it by itself

    def __init__(self, say: Say) -> None:
        self._outlet = say
        self._asked: dict[str, Asked] = {}

    def hear(self, payload: Payload, call: Call) -> None:
        raise NotImplementedError

    def observe(self, observed: Observed) -> None:
        pass

    def look_again(self, agent: "AgentProcess") -> None:
        """For files that its hooks have named. It is called often, for as long as the process is watched."""

    def audience(self, call: Call) -> Audience:
        return Audience.UNKNOWN

    def release(self) -> None:
        """Another path has taken over, so every hook returns with no decision."""
        self._withdraw(lambda asked: True)

    def obey(self, order: Order) -> None:
        if not isinstance(order, Answer):
            return
        if not (asked := self._asked.get(order.id)):
            if order.ending is Ending.CHOSEN:
                self._say(Receipt(order.receipt, delivered=False))
            return
        call, asked.call = asked.call, None
        prompt_stays = (
            order.ending in (Ending.EXPIRED, Ending.HANDED_BACK) and asked.prompt is not Prompt.NONE
        )
        if not prompt_stays or len(self._asked) > MAX_REQUESTS:
            del self._asked[order.id]
        if call and order.ending is Ending.CHOSEN:
            self._chosen(asked, order)
            self._deliver(call, permission(asked.decide(order)), order.receipt)
        elif call:
            call.reply()
        asked.decide = verdict  # its own can hold a whole plan, and it stays for as long as its prompt is up

    def _chosen(self, asked: Asked, answer: Answer) -> None:
        pass

    def _hook_gone(self, asked: Asked) -> None:
        self._say(Withdraw(asked.id, to_keyboard=True))

    def _say(self, *news: News) -> None:
        for each in news:
            self._outlet(each, self.obey)

    def _deliver(self, call: Call, output: dict[str, Any], receipt: int) -> None:
        call.reply(msgspec.json.encode(output), lambda delivered: self._say(Receipt(receipt, delivered)))

    def _ask(self, asked: Asked, request: Request) -> None:
        self._remember(asked)
        self._offer(request)

    def _offer(self, request: Request) -> None:
        self._say(Ask(replace(request, takes_reason=True)))  # a denial carries a message for the model

    def _remember(self, asked: Asked) -> None:
        self._asked[asked.id] = asked
        if asked.call:
            asked.call.on_gone = lambda: self._hook_gone(asked)

    def _withdraw(self, settled: Callable[[Asked], bool]) -> None:
        for asked in [asked for asked in self._asked.values() if settled(asked)]:
            self._asked.pop(asked.id, None)
            if asked.call:
                asked.call.reply()
            self._say(Withdraw(asked.id))


def real_paths_for(call: Call) -> RealPath:
    """We follow links ourselves where we can. From another machine, the relay says where they lead."""
    return call.agent.real_path if call.agent.is_here else read_table(call.context.links).get


def new_id() -> str:
    return f"hook-{next(_serials)}"


def permission(decision: Decision) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}
