"""How a cue reaches Claude Code. No hook can start a turn, so it takes the mod.

The mod keeps one listener waiting for each conversation, and a reply to that wakes it. It then
fetches the text, so that a Claude Code which was suspended meanwhile does not run an old cue. It looks once
more whether Claude Code is idle, submits the text, and tells us what became of it.
"""

from collections.abc import Callable
from functools import partial
from math import inf

import msgspec

from hooks.agent_process import AgentProcess
from hooks.claude.mod_state import ModState
from hooks.claude.payload import ClaudePayload
from hooks.claude.process.agent import ClaudeProcess
from hooks.claude.process.status import Status
from hooks.sessions.events import Offered
from hooks.sessions.hook_decoder import Call
from hooks.sessions.session import Session
from scenes.messages import Cue

TIMEOUT = 3.0  # seconds, within which the mod must fetch a cue
_NOT_LISTENING = "Claude Code is not listening"


class Cues:
    def __init__(self, session: Session, on_change: Callable[[], None]) -> None:
        self.mod = ModState()
        self._session, self._on_change = session, on_change
        self._listener: Call | None = None
        self._sent: Cue | None = None  # one of which the mod has yet to tell
        self._lapses_at = inf
        self._was_suspended: bool | None = None  # None unless the offer depends on it

    def offer(self, agent: ClaudeProcess | None, status: Status | None) -> None:
        self._give_up_if_late(agent)
        is_heard = self._listener and not (self.mod.is_stopped or self.mod.shows_subagent)
        is_ready = is_heard and agent and _would_run_in_sight(agent, status)
        self._was_suspended = agent.is_suspended() if agent and is_ready else None
        self._session.hear(Offered(Cue, self._send if self._was_suspended is False else None))

    def is_out_of_date(self, agent: ClaudeProcess | None) -> bool:
        """Only its parent is told when a process is suspended, so we have to ask."""
        return bool(agent and self._was_suspended is not None and agent.is_suspended() != self._was_suspended)

    def hear(self, payload: ClaudePayload, call: Call) -> None:
        self._give_up_if_late(call.agent)
        event, cue = payload.hook_event_name, self._sent
        if event == "CueListener":
            self._dismiss_listener()
            self._listener, call.on_gone = call, self._listener_gone
            call.is_standing_by = True
        elif cue and payload.receipt == cue.receipt and event == "CueFetched":
            self._lapses_at = inf
            call.reply(msgspec.json.encode({"text": as_text(cue.text)}), partial(self._printed, cue))
        else:
            call.reply()
            if cue and payload.receipt == cue.receipt:
                self._settle(payload.message or "")

    def release(self) -> None:
        self._dismiss_listener()
        self._session.hear(Offered(Cue, None))
        self._settle("Claude Code has left that conversation")

    def _send(self, cue: Cue) -> None:
        listener, self._listener = self._listener, None
        assert listener
        self._sent, self._lapses_at = cue, listener.agent.system.now() + TIMEOUT
        listener.reply(msgspec.json.encode({"receipt": cue.receipt}), partial(self._printed, cue))

    def _printed(self, cue: Cue, is_printed: bool) -> None:
        if not is_printed and cue is self._sent:
            self._settle(_NOT_LISTENING)
            self._on_change()

    def _give_up_if_late(self, agent: AgentProcess | None) -> None:
        if self._sent and agent and agent.system.now() > self._lapses_at:
            self._settle(_NOT_LISTENING)

    def _settle(self, refusal: str) -> None:
        cue, self._sent = self._sent, None
        if cue:
            self._session.confirm(cue.receipt, not refusal, refusal)

    def _dismiss_listener(self) -> None:
        listener, self._listener = self._listener, None
        if listener:
            listener.reply()

    def _listener_gone(self) -> None:
        self._listener = None
        self._on_change()


def _would_run_in_sight(agent: ClaudeProcess, status: Status | None) -> bool:
    """Behind a menu a cue would wait, and run whenever that closes."""
    if agent.job and not (status and agent.process):  # We cannot see whether a terminal shows it.
        return False
    return status is None or (status.is_at_rest and status.is_in_sight)


def as_text(cue: str) -> str:
    """Claude Code refuses a cue that starts with a slash, even if that is a path. In backticks it is text."""
    first = "".join(cue.split(maxsplit=1)[:1])
    return cue.lstrip().replace(first, f"`{first}`", 1) if first.startswith("/") else cue
