"""Which row a hook of Codex belongs to, or a word from its `notify` program."""

from typing import Any

import psutil

from hooks.agent_process import AgentProcess, Origin
from hooks.codex import turn_news
from hooks.codex.hooked.decoder import CodexDecoder
from hooks.codex.hooked.payload import CodexPayload
from hooks.codex.notify import NOTIFIED
from hooks.decoding.payload import Hook
from hooks.decoding.relay_context import RelayContext
from hooks.processes import ancestors, is_named
from hooks.routing.conversations import Board, Conversation, is_name_of
from hooks.routing.router import Router
from hooks.sessions.hook_decoder import Call
from hooks.system import System
from scenes.events import Said
from scenes.messages import Describe, Prompted, Report
from scenes.model import AgentId, State

LATE_NOTICE = 10.0  # The notify program can outlast its conversation by this many seconds.


class AgentRouter(Router):
    payload_type, decoder_type = CodexPayload, CodexDecoder

    def __init__(self, kind: str, board: Board, system: System) -> None:
        super().__init__(kind, board, system)
        self._ended_at: dict[AgentId, float] = {}

    def hear(self, payload: CodexPayload, call: Call) -> None:
        if payload.hook_event_name != NOTIFIED:
            super().hear(payload, call)
            return
        call.reply()
        name = AgentId(call.host, self._kind, payload.session_id)
        if not (self._is_reported(name) or name in self._just_ended()):
            self._apply(Said(name, Describe(cwd=payload.cwd or "")))
            self._apply(Said(name, Prompted(turn_news.prompt(payload.prompt), tells_calls=False)))
            result = Report(State.SUCCESS, payload.last_assistant_message or "", turn=payload.turn_id or None)
            self._apply(Said(name, result))

    def _route(self, payload: Any, hook: Hook, call: Call) -> AgentId | None:
        name = super()._route(payload, hook, call)
        if name and payload.hook_event_name == "SessionStart" and payload.source != "compact":
            self._settle_plans_left_by(payload.session_id, call)
        return name

    def _settle_plans_left_by(self, session: str, call: Call) -> None:
        """One choice of a plan's dialog implements it in a new chat."""
        ours = call.agent.origin.pid, call.agent.origin.lease
        for name, each in list(self._known.items()) if any(ours) else ():
            is_ours = each.agent and (each.agent.origin.pid, each.agent.origin.lease) == ours
            if is_ours and not is_name_of(name, session) and isinstance(each.decoder, CodexDecoder):
                each.decoder.plan.settle()
                each.decoder.publish()

    def forget(self, name: AgentId) -> None:
        if self._is_reported(name):
            self._ended_at = self._just_ended() | {name: self._system.now()}
        super().forget(name)

    def _is_reported(self, name: AgentId) -> bool:
        return name in self._known or name in self.conversations.covered

    def _just_ended(self) -> dict[AgentId, float]:
        since = self._system.now() - LATE_NOTICE
        return {name: at for name, at in self._ended_at.items() if at > since}

    def _is_left_for_another(self, earlier: Conversation) -> bool:
        """A server holds the chats of many terminals, and a terminal can leave a chat at work."""
        is_in_server = earlier.agent and "app-server" in earlier.agent.arguments()
        session = earlier.decoder.session
        plan = earlier.decoder.plan.request_id if isinstance(earlier.decoder, CodexDecoder) else None
        return not (is_in_server or session.turn or session.work or session.requests.keys() - {plan})

    def _find_agent(self, context: RelayContext, relay: psutil.Process | None) -> AgentProcess:
        above = ancestors(relay) if relay else []
        named = next((each for each in above if is_named(each, "codex")), None)
        agent = named or super()._find_agent(context, relay).process
        pids = tuple(each.pid for each in above) if relay else None
        return AgentProcess(self._system, Origin(agent.pid if agent else None, context.lease, pids), agent)
