"""Routes hook events to conversations, so that one seen by several paths has one row, and asks once."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import anyio.lowlevel
import msgspec
import psutil

from cuelight.daemon.hub import Hub, contained
from cuelight.daemon.relay_call import RelayCall
from cuelight.processes import is_alive
from hooks.claude.hooks import ClaudeSession
from hooks.claude.status import Status, read_status
from hooks.codex.hooks import CodexSession
from hooks.codex.notify import Notice
from hooks.definitions import EVENTS
from hooks.session import HookSession, Payload
from scenes.events import Effect, Forgotten, Joined, Said, Watched
from scenes.messages import Describe, End, News, Receipt, Report, Source
from scenes.model import AgentId, State
from surface.clock import now

log = logging.getLogger("cuelight")

LATE_NOTICE = 10.0  # Codex does not wait for its notify program, which can outlast the conversation
_SESSIONS = {"codex": CodexSession, "claude": ClaudeSession}


@dataclass
class _Followed:
    session: HookSession
    lease: str = ""  # of the launcher whose own hooks we have heard
    process: psutil.Process | None = None
    claude_folder: Path | None = None


class Conversations:
    def __init__(self, hub: Hub) -> None:
        self._hub, self._rows = hub, hub.board.rows
        self._followed: dict[AgentId, _Followed] = {}
        self._covered: set[AgentId] = set()
        self._ended: dict[AgentId, float] = {}
        hub.on_effect.append(self._forget)

    async def watch(self) -> None:
        """A killed agent, Esc in Claude Code and an answer at its keyboard fire no hook."""
        while True:
            await self._hub.beat()
            self._ended = {agent: at for agent, at in self._ended.items() if at + LATE_NOTICE > now()}
            for agent, followed in list(self._followed.items()):
                if followed.process and self._followed.get(agent) is followed:
                    with contained("Watching an agent"):
                        if is_alive(followed.process):
                            self._read_status(agent, followed)
                        else:
                            self._hub.apply(Said(agent, End()))
                    await anyio.lowlevel.checkpoint()  # a press goes first

    def identify(self, agent: AgentId, lease: str) -> AgentId:
        """A conversation that is open under two launchers is two agents, each with its own prompts."""
        second, row = agent._replace(session=f"{agent.session}/{lease[-6:]}"), self._rows.find(agent)
        taken = lease and row and row.agent == agent and row.lease and row.lease.session != lease
        return second if taken or self._rows.find(second) else agent

    def cover(self, agent: AgentId) -> None:
        """A better path reports this conversation, until its row forgets it."""
        self._covered.add(agent)
        if followed := self._followed.get(agent):
            followed.session.release()
            self._followed.pop(agent, None)

    def observe(self, agent: AgentId, status: Status, rejoining: bool) -> None:
        if rejoining and agent not in self._followed and self._rows.find(agent):
            self._follow(agent)
        if (followed := self._followed.get(agent)) and isinstance(followed.session, ClaudeSession):
            followed.session.observe(status)

    def hear(self, kind: str, body: bytes | memoryview, call: RelayCall) -> None:
        try:
            if kind == "notify":
                call.reply()
                self._notified(msgspec.json.decode(body, type=Notice), call)
                return
            payload = msgspec.json.decode(body, type=Payload)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            log.warning("Ignored a %s payload: %s", kind, error)
            call.reply()
            return
        agent = self.identify(AgentId(call.host, kind, payload.session_id), call.lease)
        followed = self._route(agent, payload, call)
        if followed is None:
            call.reply()
            return
        self._read_status(agent, followed)
        followed.session.hear(payload, call)

    def _route(self, agent: AgentId, payload: Payload, call: RelayCall) -> _Followed | None:
        event, followed = payload.hook_event_name, self._followed.get(agent)
        if event not in EVENTS[agent.kind] or agent in self._covered:
            return None
        leased = self._rows.find(AgentId(agent.host, agent.kind, call.lease))
        launcher_reports = followed.lease == call.lease if followed else leased and event == "SessionStart"
        if call.lease and launcher_reports and not call.launched:  # the installed twin of a launcher's hook
            return None
        if event == "SessionEnd":
            # Claude Code goes on in the same process, and the next conversation inherits the row.
            if followed and followed.process and not followed.lease and payload.reason in ("clear", "resume"):
                followed.session.release()
                return None
            return followed

        if call.launched and leased and leased.lease:
            opens = event in ("SessionStart", "UserPromptSubmit") and payload.agent_id is None
            if agent not in leased.names or (opens and leased.agent != agent):
                self._hub.apply(Joined(agent, leased.lease))
        followed = self._followed.get(agent)
        if not (followed and (followed.process or followed.lease) and event != "SessionStart"):
            followed = self._meet(agent, call, held=bool(call.launched and leased))
        if followed and call.launched and followed.lease != call.lease:
            followed.session.release()  # what its installed twin has asked is about to be asked again
            followed.lease = call.lease
        return followed

    def _meet(self, agent: AgentId, call: RelayCall, held: bool) -> _Followed | None:
        process = _agent_process(agent.kind, call)
        orphaned = call.launched or (agent.kind == "claude" and call.claude_pid)
        if orphaned and not (process or held) and call.process:
            return None  # its agent has gone, and nothing would ever end the row
        earlier = [name for name, each in self._followed.items() if process and each.process == process]
        if agent.kind == "claude" and earlier and not self._rows.find(agent):
            self._hub.apply(Joined(agent, earlier[0]))
            self._hub.apply(Said(earlier[0], End()))
        if not self._rows.find(agent):
            self._hub.apply(Said(agent, Describe()))
            if not self._rows.find(agent):  # the board is full
                return None
        followed = self._followed.get(agent) or self._follow(agent)
        if process:
            followed.process = process
            followed.claude_folder = call.claude_folder if agent.kind == "claude" else None
            self._hub.apply(Watched(agent))
        return followed

    def _follow(self, agent: AgentId) -> _Followed:
        followed = self._followed[agent] = _Followed(_SESSIONS[agent.kind](partial(self._say, agent)))
        return followed

    def _say(self, agent: AgentId, news: News, source: Source) -> None:
        if agent in self._followed or isinstance(news, Receipt):  # late news must not revive a row
            self._hub.apply(Said(agent, news, source))

    def _read_status(self, agent: AgentId, followed: _Followed) -> None:
        if followed.process and followed.claude_folder:
            status = read_status(followed.claude_folder, followed.process.pid)
            if status and agent.session.startswith(status.session_id):
                self.observe(agent, status, rejoining=False)

    def _notified(self, notice: Notice, call: RelayCall) -> None:
        agent = AgentId(call.host, "codex", notice.thread_id or (notice.cwd or "notify")[-256:])
        known = agent in self._followed or agent in self._covered or agent in self._ended
        if notice.ends_a_users_turn and not known:
            self._hub.apply(Said(agent, Describe(cwd=notice.cwd or "")))
            self._hub.apply(Said(agent, Report(State.SUCCESS, notice.last_assistant_message or "")))

    def _forget(self, effect: Effect) -> None:
        if not isinstance(effect, Forgotten):
            return
        followed = self._followed.pop(effect.agent, None)
        if followed or effect.agent in self._covered:
            self._covered.discard(effect.agent)
            self._ended[effect.agent] = now()
        if followed:
            followed.session.release()


def _agent_process(kind: str, call: RelayCall) -> psutil.Process | None:
    """Looked for among the relay's ancestors, so a reused pid can never pass for it."""
    process = call.process if kind == "codex" or call.claude_pid else None
    with suppress(psutil.Error):
        while process and (process := process.parent()):
            if process.pid == call.claude_pid if kind == "claude" else process.name() == "codex":
                return process
    return None
