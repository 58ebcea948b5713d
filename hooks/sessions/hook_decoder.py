"""A hook decoder turns one conversation's hooks into events for its session, and answers into replies.

It has no clock and does no I/O of its own. All that it knows of the world comes with a call.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import msgspec
import psutil
from msgspec.structs import replace

from hooks.agent_process import AgentProcess
from hooks.decoding.json_data import decode_or_none
from hooks.decoding.payload import Payload
from hooks.decoding.relay_context import RelayContext
from hooks.decoding.transcripts import FollowedFile
from hooks.requests.project import RealPath
from hooks.requests.timeouts import Audience, Timeouts
from hooks.sessions.events import Asked, Settled
from hooks.sessions.feed import Observed
from hooks.sessions.session import Session
from scenes.messages import Answer, Order
from scenes.model import MAX_REQUESTS, Ending, Prompt, Request
from scenes.rows import Row

AgentsPayload = TypeVar("AgentsPayload", bound=Payload)
Output = dict[str, Any]  # what a hook prints

_serials = count(1)


class Call(Protocol):
    """One run of the relay, blocked until it has a reply."""

    host: str
    context: RelayContext
    agent: AgentProcess  # The router fills this in.
    timeouts: Timeouts
    may_wait_headless: bool
    on_gone: Callable[[], None] | None
    is_standing_by: bool  # Set it if the agent is not waiting. `on_gone` can then be a second late.

    @property
    def process(self) -> psutil.Process | None:
        """The relay's, if it is certain to run on this machine."""

    def has_left(self) -> bool: ...

    def reply(self, output: bytes = b"", delivered: Callable[[bool], None] | None = None) -> None: ...


class ToolCall(NamedTuple):
    """Enough to know a call again. Its arguments can be large, so only a hash of them is kept."""

    subagent: str | None
    tool: str
    digest: int

    @classmethod
    def of(cls, subagent: str | None, tool: str, arguments: Any) -> "ToolCall":
        return cls(subagent, tool, hash(msgspec.json.encode(arguments, order="sorted")))


@dataclass(eq=False)
class HookRequest:
    """It lasts for as long as the agent's own prompt may be up, which can be longer than its hook."""

    id: str
    prompt: Prompt
    tool_call: ToolCall
    call: Call | None  # None once the hook has returned


Kept = TypeVar("Kept", bound=HookRequest)


class HookRequests(Generic[Kept]):
    """The requests that one conversation's hooks have made."""

    def __init__(self, session: Session, on_hook_gone: Callable[[Kept], None] | None = None) -> None:
        self.open: list[Kept] = []
        self._session, self._on_hook_gone = session, on_hook_gone or self.leave_to_keyboard

    def keep(self, kept: Kept, request: Request, decide: Callable[[Answer], Output]) -> Asked:
        """Returns the event that offers it."""
        self.open.append(kept)
        if kept.call:
            kept.call.on_gone = partial(self._on_hook_gone, kept)
        request = replace(request, takes_reason=True)  # A denial carries a message for the model.
        return Asked(request, partial(self._answer, kept, decide), partial(self._release, kept))

    def leave_to_keyboard(self, kept: Kept) -> None:
        self._session.hear(Settled(kept.id, to_keyboard=True))

    def withdraw(self, *settled: Kept) -> None:
        """A hook that is still waiting returns with no decision."""
        for kept in settled:
            if kept in self.open:
                self.open.remove(kept)
                if kept.call:
                    kept.call.reply()
                self._session.hear(Settled(kept.id))

    def withdraw_all_of(self, subagent: str | None) -> None:
        self.withdraw(*(kept for kept in self.open if kept.tool_call.subagent == subagent))

    def _answer(self, kept: Kept, decide: Callable[[Answer], Output], answer: Answer) -> None:
        self.open.remove(kept)
        if kept.call:
            deliver(self._session, kept.call, decide(answer), answer.receipt)
        else:
            self._session.confirm(answer.receipt, False)

    def _release(self, kept: Kept, answer: Answer) -> None:
        call, kept.call = kept.call, None
        if call:
            call.reply()
        prompt_stays = answer.ending is not Ending.WITHDRAWN and kept.prompt is not Prompt.NONE
        if not prompt_stays or len(self.open) > MAX_REQUESTS:
            self.withdraw(kept)


class HookDecoder(Generic[AgentsPayload]):
    """The router calls `publish` after each thing that it hands over."""

    has_file_feed = False  # A file would correct a state that has gone stale.

    def __init__(self, session: Session, row: Row | None) -> None:
        """`row` is any that the conversation has from a launcher or an earlier daemon."""
        self.session = session
        self.transcript = FollowedFile()  # The saved board keeps its path for the next daemon.
        self.requests: HookRequests[Any] = HookRequests(session)
        self.is_stirred = True  # It has been handed something since the last look on the beat.

    def hear(self, payload: AgentsPayload, call: Call) -> None:
        """It must reply to the call, or keep it as a request."""
        raise NotImplementedError

    def observe(self, observed: Observed) -> None:
        """For what a launcher or the router has read in the agent's files."""

    def look_again(self, agent: AgentProcess) -> None:
        """For files that its hooks have named. It is called on each beat for a while after any change."""

    def files(self, agent: AgentProcess) -> list[str] | None:
        """All that a look reads. None while it also depends on what gives no sign, as a new process does."""
        return None

    def has_news(self) -> bool:
        """Whether a look is due although no file has changed. It is asked on every beat."""
        return self.is_stirred

    def audience(self, call: Call) -> Audience:
        return Audience.UNKNOWN

    def publish(self) -> None:
        self.is_stirred = True
        self.session.publish()

    def conclude(self) -> None:
        """The conversation is about to end, so this is the last chance to tell a result that is held back."""

    def obey(self, order: Order) -> None:
        is_expected = self.session.expects(order)
        self.session.obey(order)
        if is_expected:  # The board also echoes each withdrawal, in the middle of whatever caused it.
            self.publish()

    def release(self) -> None:
        """Another path has taken over, or the row has gone, so every hook returns with no decision."""
        self.requests.withdraw(*self.requests.open)
        self.session.hear(*map(Settled, self.session.requests))


def deliver(session: Session, call: Call, output: Output, receipt: int | None) -> None:
    """The receipt is confirmed once the hook has printed its output."""
    call.reply(msgspec.json.encode(output), None if receipt is None else partial(session.confirm, receipt))


def real_paths_for(call: Call) -> RealPath:
    """We follow links ourselves where we can. From another machine, the relay says where they lead."""
    if call.agent.is_here:
        return call.agent.system.real_path
    return (decode_or_none(call.context.links.encode(), dict[str, str | None]) or {}).get


def new_id() -> str:
    return f"hook-{next(_serials)}"
