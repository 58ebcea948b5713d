"""Gemini's hooks. They name no call and no subagent, and say nothing of how a dialog was answered.

Gemini runs a batch of calls only once all of its dialogs are answered. So, unless subagents are running
batches side by side, any sign of one call running closes every dialog.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from msgspec import Raw

from hooks.agent_process import AgentProcess
from hooks.decoding.json_data import first_text
from hooks.decoding.payload import FilePath, Hook, Id, Moment, Payload
from hooks.gemini import process, transcript
from hooks.gemini.install import EVENTS
from hooks.gemini.results import Response
from hooks.gemini.transcript import SHELL_TOOL, SUBAGENT_TOOL
from hooks.processes import command_line
from hooks.requests import wording
from hooks.requests.project import Project
from hooks.routing.router import Router
from hooks.sessions import events
from hooks.sessions.hook_decoder import Call, deliver, new_id
from hooks.sessions.session import Session
from hooks.sessions.transcript_decoder import TranscriptDecoder
from hooks.sessions.work import plan_in
from scenes.messages import Prompted, Stop, TurnOrder
from scenes.model import MAX_REQUESTS, WAITING, Name, Request, RequestKind, State
from scenes.rows import Row
from scenes.words.commands import LONGEST_UNWRAPPED

NO_RESPONSE = "[no response text]"
ONE_BATCH = 1.0  # seconds within which the hooks of a batch begin
KINDS = {
    RequestKind.READ: ("read_file", "read_many_files", "list_directory", "glob", "grep_search"),
    RequestKind.EDIT: ("write_file", "replace"),
    RequestKind.SHELL: (SHELL_TOOL,),
    RequestKind.NETWORK: ("web_fetch", "google_web_search"),
    RequestKind.PLAN: ("exit_plan_mode",),
}

_DIALOG_KINDS = {"mcp": RequestKind.TOOL, "edit": RequestKind.EDIT}
_OWN_DIALOG = events.Waiting(State.WAITING_FOR_REPLY, "Waiting at its terminal")
_TYPED = "typed"  # the id of a command that the user runs
_TYPED_INTO = ("ask_user", "exit_plan_mode")
_END_TURN = {"continue": False, "stopReason": "Stopped from Cuelight."}
_MOMENTS = {"SessionStart": Moment.START, "BeforeAgent": Moment.PROMPT, "SessionEnd": Moment.END}


class GeminiPayload(Payload):
    essentials = ("hook_event_name", "session_id", "tool_name", "cwd")
    answer, arguments = "prompt_response", "tool_input"

    hook_event_name: Id
    session_id: Name
    cwd: FilePath | None = None
    transcript_path: FilePath | None = None
    tool_name: Id = ""
    tool_input: Any = None
    reason: Any = None
    source: Any = None
    trigger: Any = None
    notification_type: Id | None = None
    details: Any = None  # of a notification
    prompt: Any = None
    prompt_response: str | None = None
    tool_response: Raw = Raw(b"null")

    def hook(self) -> Hook | None:
        moment = _MOMENTS.get(self.hook_event_name, Moment.OTHER)
        if moment is Moment.END and self.reason in ("clear", "resume"):
            moment = Moment.SWITCH
        return Hook(self.session_id, moment, self.cwd) if self.hook_event_name in EVENTS else None

    def call_in_words(self) -> str:
        return transcript.in_words(self.tool_name, self.tool_input)


@dataclass
class _OpenCall:
    id: str  # also that of its dialog
    tool: str
    words: str
    has_asked: bool = False
    before: Sequence[str] = ()  # the commands that were running when it asked


class GeminiDecoder(TranscriptDecoder[GeminiPayload]):
    hook_variable = "GEMINI_SESSION_ID"

    def __init__(self, session: Session, row: Row | None) -> None:
        super().__init__(session, row, transcript.read)
        self._calls: list[_OpenCall] = []
        self._asked_at = 0.0
        self._drawing = process.Drawing()
        self._awaits_prompt = False  # It was started with one, which a login can hold up.
        self._compressing_since: float | None = None
        self._users_command = ""
        self._is_stopping = False
        self._background: set[int] = set()  # the processes that its commands have left running

    def publish(self) -> None:
        session = self.session
        should_work = session.turn or self._awaits_prompt
        is_at_own_dialog = should_work and self._drawing.is_still and not session.requests
        # Nothing of ours can close a dialog.
        can_stop = self._is_stopping or not (session.requests or is_at_own_dialog)
        session.hear(events.Offered(Stop, self._stop if can_stop else None))
        session.hear(_OWN_DIALOG if is_at_own_dialog else events.Waiting(None))
        self._is_busy = bool(self._users_command or self._compressing_since)
        super().publish()

    def look_again(self, agent: AgentProcess) -> None:
        super().look_again(agent)
        self._drawing.look(agent)
        self._background = set(filter(agent.system.process, self._background))
        if self._began:  # Otherwise we have not heard of all its commands.
            self.session.hear(events.InBackground(len(self._background)))
        scripts = [] if self._drawing.is_still else list(map(command_line, self._children.of(agent)))
        self._notice_yes(scripts)
        self._users_command = next(filter(None, map(process.users_command, scripts)), "")
        work = events.WorkStarted(_TYPED, self._users_command[:LONGEST_UNWRAPPED])
        self.session.hear(work if self._users_command else events.WorkEnded(_TYPED))

    def files(self, agent: AgentProcess) -> None:
        """Its user can run a command at any time, and only the new process shows that."""

    def _notice_yes(self, scripts: list[str]) -> None:
        """It fires nothing until the tool ends. But a command is a process, and any tool has a spinner."""
        asking = [call for call in self._calls if call.id in self.session.requests]
        has_other_work = self._subagents() and len(self._calls) > len(asking) + 1
        for call in asking:
            if call.tool == SHELL_TOOL:
                has_run = any(
                    f"\n{call.words.strip()}" in each for each in scripts if each not in call.before
                )
            else:  # Typing an answer draws too, and so does work beside a subagent.
                has_run = self._drawing.has_resumed and not (call.tool in _TYPED_INTO or has_other_work)
            if has_run:
                self._has_run(call)

    def _hear(self, payload: GeminiPayload, call: Call) -> None:
        self.transcript.path = payload.transcript_path or self.transcript.path
        event = payload.hook_event_name
        self._drawing.begin(call.agent.system.now())
        self._awaits_prompt = payload.source == "startup" and process.has_first_prompt(call.agent.arguments())
        if event == "BeforeAgent":
            self._is_stopping, self._compressing_since = False, None
            self.session.hear(Prompted(payload.prompt if isinstance(payload.prompt, str) else ""))
        elif payload.trigger == "manual" and self._can_read_transcript(call):
            self._compressing_since = call.context.started  # Only the transcript says when that ends.
        if self._is_stopping and event in ("BeforeTool", "AfterTool"):
            self._stop_at(payload, call)
            return
        if event == "Notification" and payload.notification_type in ("ToolPermission", None):
            # Its dialog opens when this hook returns.
            details = payload.details if isinstance(payload.details, dict) else {}
            asking = self._open_dialog(details, call.context.started)
            asking.before = list(map(command_line, self._children.of(call.agent)))
        call.reply()
        if event == "BeforeTool":
            self._begin_call(payload, call.context.started)
        elif event == "AfterTool":
            self._end_call(payload, call)
        elif event == "AfterAgent" and not self.session.result:
            self._hear_response(payload.prompt_response or "", call)

    def _hear_response(self, text: str, call: Call) -> None:
        if text != NO_RESPONSE:
            self._succeed(call, text)
        elif self._is_stopping:
            self._end_turn(State.CANCELLED)
        else:
            self._end_turn(State.ERROR, "No response")

    def _begin_call(self, payload: GeminiPayload, started: float) -> None:
        self._join_turn()
        if (
            self.session.requests
            and started > self._asked_at + ONE_BATCH
            and not self._has_parallel_batches()
        ):
            self._drop([call for call in self._calls if call.has_asked])  # They were refused.
        self._add(payload.tool_name, payload.call_in_words())

    def _add(self, tool: str, words: str) -> _OpenCall:
        self._calls.append(call := _OpenCall(new_id(), tool, words))
        self._drop(self._calls[:-MAX_REQUESTS])
        if tool != SUBAGENT_TOOL:
            self.session.hear(events.WorkStarted(call.id, words))
        elif self.session.turn:
            self.session.hear(events.WorkStarted(call.id, is_subagent=True))
        return call

    def _end_call(self, payload: GeminiPayload, call: Call) -> None:
        words = payload.call_in_words()
        alike = [each for each in self._calls if each.tool == payload.tool_name]
        ended = next((each for each in alike if each.words == words), alike[0] if alike else None)
        self._record(payload, call, ended.has_asked if ended else None, ended.words if ended else "")
        self._has_run(ended)
        self._drop([ended] if ended else [])
        match payload.tool_name, payload.tool_input:
            case "write_todos", {"todos": todos}:
                self.session.hear(*plan_in(todos, "description"))
            case "invoke_agent", _ if not self._subagents():
                self._drop([each for each in self._calls if each.has_asked])

    def _record(self, payload: GeminiPayload, call: Call, asked: bool | None, words: str) -> None:
        """`words` stand in for a command whose hook was too large to read."""
        # It keeps its plans in the folder that has its chats.
        own = PurePosixPath(payload.transcript_path or "").parents[1:2]
        project = Project(payload.cwd or "", call.agent.path_for_record, tuple(map(str, own)))
        arguments = payload.tool_input if isinstance(payload.tool_input, dict) else {}
        if payload.tool_name == SHELL_TOOL:
            command = first_text(arguments, "command") or words
            hold = asked is False and bool(project.caution_for_directory(first_text(arguments, "dir_path")))
            ran, pids = Response.of(payload.tool_response).of_command(command, asked, hold)
            self._background |= pids if call.agent.process else set()
            self.session.hear(ran)
        elif payload.tool_name in KINDS[RequestKind.EDIT]:
            self.session.hear(*Response.of(payload.tool_response).of_edit(asked, project))

    def _open_dialog(self, details: dict[Any, Any], started: float) -> _OpenCall:
        self._join_turn()
        self._asked_at, kind = started, first_text(details, "type")
        subject = first_text(details, "command", "fileName", "toolName")
        candidates = [call for call in reversed(self._calls) if not call.has_asked]
        fitting = [call for call in candidates if call.words == subject or call.tool == kind]
        fitting += [call for call in candidates if subject and subject[:100] in call.words]
        if not (call := next(iter(fitting + candidates), None)):  # It began before this daemon did.
            call = self._add("", subject or first_text(details, "title"))
        call.has_asked = True
        request = Request(
            call.id,
            first_text(details, "command", "filePath") or call.words or "A permission",
            call.tool,
            first_text(details, "fileDiff", "prompt"),
            question=kind == "ask_user",
            rank=self._calls.index(call),
            kind=_DIALOG_KINDS.get(kind) or wording.kind_of(call.tool, KINDS),
        )
        self._show(request)
        return call

    def _has_run(self, call: _OpenCall | None) -> None:
        if not self._has_parallel_batches():
            self.session.hear(*map(events.Settled, self.session.requests))
        elif call:
            self.session.hear(events.Settled(call.id))

    def _drop(self, calls: list[_OpenCall]) -> None:
        for call in calls:
            self.session.hear(events.Settled(call.id), events.WorkEnded(call.id))
        self._calls = [call for call in self._calls if call not in calls]

    def _subagents(self) -> int:
        return sum(call.tool == SUBAGENT_TOOL for call in self._calls)

    def _has_parallel_batches(self) -> bool:
        return self._subagents() > 1

    def _stop(self, order: TurnOrder) -> None:
        self._is_stopping = True
        self.session.hold_stop(order)

    def _stop_at(self, payload: GeminiPayload, call: Call) -> None:
        """A subagent takes this for a failed call, so every hook gets it until the main agent's has."""
        deliver(self.session, call, _END_TURN, self.session.take_stop())
        if payload.hook_event_name == "AfterTool":
            self._end_call(payload, call)
        if self.session.turn and not self._subagents():
            self._end_turn(State.CANCELLED)

    def _observe(self, status: dict[str, Any]) -> None:
        match status:
            case {"context": float(share)} if 0 <= share <= 1:
                self.session.hear(events.ContextUsed(share))
        match status:
            case {"compressed": float(at)} if at >= (self._compressing_since or 0):
                self._compressing_since = None
        match status:
            case {"call": [str(tool), str(words)]} if self._left_in in WAITING and "ending" not in status:
                self._left_in = None  # An earlier daemon has heard of its dialog.
                self._add(tool, words)
                self._open_dialog({"type": tool}, 0.0)

    def _end_turn(self, state: State, message: str = "") -> None:
        self._drop(self._calls)
        super()._end_turn(state, message)


class AgentRouter(Router):
    payload_type, decoder_type = GeminiPayload, GeminiDecoder
    has_one_conversation = True

    def hear(self, payload: GeminiPayload, call: Call) -> None:
        """Gemini takes no hooks for one run, so the installed ones serve its launcher too."""
        call.context = call.context._replace(launched=bool(call.context.lease))
        super().hear(payload, call)
