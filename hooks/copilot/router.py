"""Copilot's hooks, for a conversation where our extension does not run."""

from dataclasses import dataclass
from pathlib import Path
from posixpath import normpath
from typing import Annotated, Any, Self

from msgspec import Meta, Struct

from hooks.agent_process import AgentProcess
from hooks.copilot import transcript
from hooks.copilot.calls import Finished
from hooks.copilot.install import EVENTS
from hooks.decoding.json_data import convert_or_none, first_text
from hooks.decoding.payload import FilePath, Hook, Id, Moment, Payload
from hooks.requests.project import Project
from hooks.routing.conversations import Board
from hooks.routing.launchers import Launcher
from hooks.routing.router import Router
from hooks.sessions.events import Settled, TurnEnded, WorkListed, WorkStarted
from hooks.sessions.hook_decoder import Call
from hooks.sessions.session import Session
from hooks.sessions.transcript_decoder import TranscriptDecoder
from hooks.system import System
from scenes.events import Said
from scenes.messages import Describe, Prompted, Report
from scenes.model import MAX_AGENTS, AgentId, Name, Request, State
from scenes.rows import Row

REPLACED_WITHIN = 3.0  # seconds, if it was only the follower that died

_NOTIFIED = "notified"  # the id of a dialog that only a hook has told of
_HEADLESS_END = "complete"  # the reason in its last hook
_DIALOGS = ("permission_prompt", "elicitation_dialog")
_MOMENTS = {"UserPromptSubmit": Moment.PROMPT, "SessionEnd": Moment.END}


class CopilotPayload(Payload):
    essentials = ("hook_event_name", "session_id", "agent_id", "cwd")

    hook_event_name: Id
    session_id: Name
    cwd: FilePath | None = None
    agent_id: Id | None = None
    notification_type: Id | None = None
    message: str | None = None
    error: Any = None
    prompt: Any = None
    reason: Any = None

    @classmethod
    def read(cls, data: bytes) -> Self:
        is_notification = b'"session_id"' not in data  # Only those spell it another way.
        return super().read(data.replace(b'"sessionId"', b'"session_id"', 1) if is_notification else data)

    def hook(self) -> Hook | None:
        """A subagent's hooks have a session of their own, and the transcript tells all that we need of it."""
        if self.agent_id or self.hook_event_name not in EVENTS:
            return None
        return Hook(self.session_id, _MOMENTS.get(self.hook_event_name, Moment.OTHER), self.cwd)


class _Recorded(Struct):
    calls: dict[str, str]
    dialogs: list[tuple[str, str, str, bool]]
    subagents: Annotated[int, Meta(ge=0, le=MAX_AGENTS)]
    is_busy: bool = False
    finished: list[tuple[float, Finished]] = []
    answer: tuple[float, str] = (0.0, "")


class CopilotHookDecoder(TranscriptDecoder[CopilotPayload]):
    hook_variable = "COPILOT_HOOK_DIR"

    def __init__(self, session: Session, row: Row | None) -> None:
        super().__init__(session, row, transcript.read)
        self._recorded: set[str] | None = None  # the ids of the transcript's dialogs, once it has been read
        self._counted: set[str] | None = None  # the ids of its calls, likewise
        self._answer = ""
        self._project = Project("", normpath)

    def _hear(self, payload: CopilotPayload, call: Call) -> None:
        call.reply()
        self.transcript.path = self.transcript.path or _transcript_of(payload, call, call.agent)
        self._project = Project(payload.cwd or self._project.directory, call.agent.path_for_record)
        if payload.hook_event_name == "UserPromptSubmit":
            prompt, self._answer = payload.prompt if isinstance(payload.prompt, str) else "", ""
            is_own = prompt.startswith("<system_notification>")
            self.session.hear(Prompted("" if is_own else prompt, self._can_read_transcript(call)))
        elif payload.hook_event_name == "Stop":
            self._succeed(call)
        elif self._recorded is not None:
            pass  # The transcript knows how a dialog was answered, and what followed an error.
        elif payload.notification_type in _DIALOGS:
            self._join_turn()
            is_question = payload.notification_type != "permission_prompt"
            self._show(Request(_NOTIFIED, payload.message or "A dialog", question=is_question))
        elif isinstance(payload.error, dict):
            self._end_turn(State.ERROR, first_text(payload.error, "message"))

    def _observe(self, status: dict[str, Any]) -> None:
        if not (recorded := convert_or_none(status, _Recorded)):
            return
        before, self._recorded = self._recorded or set(), {dialog[0] for dialog in recorded.dialogs}
        self._is_busy = recorded.is_busy
        self._record(recorded)
        work = [WorkStarted(*call) for call in recorded.calls.items()]
        work += [WorkStarted(str(number), is_subagent=True) for number in range(recorded.subagents)]
        self.session.hear(Settled(_NOTIFIED), *map(Settled, before - self._recorded), WorkListed(work))
        if self._left_in:  # The transcript says whether it still waits.
            self._left_in = State.RUNNING
        for request_id, summary, kind, is_question in recorded.dialogs:
            self._show(Request(request_id, summary, question=is_question, kind=kind))

    def _record(self, recorded: _Recorded) -> None:
        """Calls from before our first look or the latest prompt have been counted, or never can be."""
        for at, call in recorded.finished:
            is_ours = at >= self._began if self._began else self._counted is not None
            if is_ours and call.id not in (self._counted or ()):
                self.session.hear(*call.news(self._project))
        self._counted = {call.id for _, call in recorded.finished}
        (at, answer), result = recorded.answer, self.session.result
        self._answer = answer if at >= (self._began or 0) else ""
        # The answer can be written a moment after the hook that ends its turn.
        if result and result.state is State.SUCCESS and self._answer not in ("", result.message):
            self.session.hear(TurnEnded(State.SUCCESS, self._answer, result.turn))

    def _end_turn(self, state: State, message: str = "") -> None:
        self.session.hear(Settled(_NOTIFIED))
        super()._end_turn(state, self._answer if state is State.SUCCESS else message)


def _transcript_of(payload: CopilotPayload, call: Call, agent: AgentProcess) -> str:
    home = agent.variable("COPILOT_HOME") or f"{call.context.variable('HOME')}/.copilot"
    return str(transcript.path(Path(home), payload.session_id))


@dataclass
class _Covered:
    """What the hooks have said of a conversation that the extension reports."""

    agent: AgentProcess
    description: Describe
    transcript: str
    lost_at: float | None = None


class AgentRouter(Router):
    """Copilot never restarts an extension that has died. With no launcher, its row would go with it."""

    payload_type, decoder_type = CopilotPayload, CopilotHookDecoder

    def __init__(self, kind: str, board: Board, system: System) -> None:
        super().__init__(kind, board, system)
        self._covered: dict[AgentId, _Covered] = {}

    def hear(self, payload: CopilotPayload, call: Call) -> None:
        name = AgentId(call.host, self._kind, payload.session_id)
        if (covered := self._covered.pop(name, None)) and covered.lost_at:
            self._known.pop(name, None)  # This hook opens its row, or ends it.
        is_unlaunched = name in self.conversations.covered and not call.context.lease
        if is_unlaunched and payload.hook_event_name != "SessionEnd":
            agent = self._find_agent(call.context, call.process)
            description = Describe(cwd=payload.cwd or "")
            self._covered[name] = _Covered(agent, description, _transcript_of(payload, call, agent))
        known = self._known.get(name)
        if payload.reason == _HEADLESS_END and known and known.is_watched:
            call.reply()  # Its row ends with its process, when the transcript is whole.
        else:
            super().hear(payload, call)

    def remove_launcher(self, launcher: Launcher) -> bool:
        for each in filter(None, map(self._known.get, self.conversations.on_row_of(launcher))):
            if each.agent and each.agent.has_died():
                each.decoder.conclude()
        return super().remove_launcher(launcher)

    def forget(self, name: AgentId) -> None:
        super().forget(name)
        if (covered := self._covered.pop(name, None)) and covered.agent.process:
            self._covered[name], covered.lost_at = covered, self._system.now()
            self.conversations.follow(name, covered.agent.origin.pid).agent = covered.agent

    def watch(self, name: AgentId) -> None:
        covered = self._covered.get(name)
        if not (covered and covered.lost_at):
            super().watch(name)
        elif self._system.now() >= covered.lost_at + REPLACED_WITHIN:
            del self._covered[name], self._known[name]
            if not covered.agent.has_died():
                self._apply(Said(name, covered.description))
                self._apply(Said(name, Report(State.RUNNING)))  # The transcript corrects this at once.
                self.resume(name, name, covered.agent, False, covered.transcript)
