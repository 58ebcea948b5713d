"""Gemini's hooks. They name no call and no subagent, and say nothing of how a dialog was answered.

Gemini runs a batch of calls only once all of its dialogs are answered. So, unless subagents are running
batches side by side, any sign of one call running closes every dialog.
"""

from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from hooks.decoding.payload import Payload, read_payload
from hooks.gemini import transcript
from hooks.requests import wording
from hooks.routing.agent_process import AgentProcess
from hooks.sessions.hook_session import Call, Say, new_id
from hooks.sessions.lights import LightsSession
from hooks.sessions.standing import call_in_words, first_text, progress_of, steps_in
from scenes.messages import Order, Receipt, Report, Stop
from scenes.model import MAX_REQUESTS, Request, RequestKind, State
from scenes.rows import Row

SUBAGENT_TOOL = "invoke_agent"
NO_RESPONSE = "[no response text]"
ONE_BATCH = 1.0  # seconds within which the hooks of a batch begin
KINDS = {
    RequestKind.READ: ("read_file", "read_many_files", "list_directory", "glob", "grep_search"),
    RequestKind.EDIT: ("write_file", "replace"),
    RequestKind.SHELL: ("run_shell_command",),
    RequestKind.NETWORK: ("web_fetch", "google_web_search"),
    RequestKind.PLAN: ("exit_plan_mode",),
}

_DIALOG_KINDS = {"mcp": RequestKind.TOOL, "edit": RequestKind.EDIT}
_END_TURN = msgspec.json.encode({"continue": False, "stopReason": "Stopped from Cuelight."})


def read_hook(data: bytes) -> Payload:
    payload = read_payload(data)
    is_prompt = payload.hook_event_name == "BeforeAgent"
    return replace(payload, hook_event_name="UserPromptSubmit") if is_prompt else payload


@dataclass
class _OpenCall:
    id: str  # also that of its dialog
    tool: str
    words: str
    has_asked: bool = False


class GeminiSession(LightsSession):
    def __init__(self, say: Say, row: Row | None) -> None:
        super().__init__(say, row, transcript.read)
        self._calls: list[_OpenCall] = []
        self._asked_at = 0.0
        self._processes: set[int] = set()  # those that were there before the latest dialog
        self._is_stopping = False
        self._receipt: int | None = None  # of a Stop that no hook has carried yet

    def obey(self, order: Order) -> None:
        if isinstance(order, Stop) and order.turn == self._state.turn:
            self._is_stopping, self._receipt = True, order.receipt
        elif isinstance(order, Stop):
            self._say(Receipt(order.receipt, delivered=False))

    def look_again(self, agent: AgentProcess) -> None:
        """A keyboard Yes fires nothing until the tool ends, but a command shows itself as a process."""
        super().look_again(agent)
        asking = [call for call in self._calls if call.id in self._state.requests]
        if commands := [call for call in asking if call.tool in KINDS[RequestKind.SHELL]]:
            for script in agent.new_commands(self._processes):
                for call in [call for call in commands if f"\n{call.words.strip()}" in script]:
                    self._has_run(call)
            self._publish()

    def _hear(self, payload: Payload, call: Call) -> None:
        self.transcript = payload.transcript_path or self.transcript
        event = payload.hook_event_name
        if event == "UserPromptSubmit":
            self._is_stopping = False
        if self._is_stopping and event in ("BeforeTool", "AfterTool"):
            self._stop_at(payload, call)
            return
        if event == "Notification" and payload.notification_type in ("ToolPermission", None):
            self._processes = set()
            call.agent.new_commands(self._processes)  # its dialog opens when this hook returns
            self._open_dialog(
                payload.details if isinstance(payload.details, dict) else {}, call.context.started
            )
        call.reply()
        if event == "BeforeTool":
            self._begin_call(payload, call.context.started)
        elif event == "AfterTool":
            self._end_call(payload)
        elif event == "AfterAgent" and (self._state.turn or not self._state.result):
            text = payload.prompt_response or ""
            failure = Report(State.CANCELLED) if self._is_stopping else Report(State.ERROR, "No response")
            self._finish(failure if text == NO_RESPONSE else Report(State.SUCCESS, text))

    def _begin_call(self, payload: Payload, started: float) -> None:
        self._join_turn()
        if self._state.requests and started > self._asked_at + ONE_BATCH and not self._has_parallel_batches():
            self._drop([call for call in self._calls if call.has_asked])  # they were refused
        words = call_in_words(payload.tool_name, payload.tool_input)
        match payload.tool_input:
            case {"questions": [{"question": str(question)}, *_]}:
                words = question
        self._calls = [*self._calls, _OpenCall(new_id(), payload.tool_name, words)][-MAX_REQUESTS:]

    def _end_call(self, payload: Payload) -> None:
        words = call_in_words(payload.tool_name, payload.tool_input)
        alike = [call for call in self._calls if call.tool == payload.tool_name]
        ended = next((call for call in alike if call.words == words), alike[0] if alike else None)
        self._has_run(ended)
        self._drop([ended] if ended else [])
        match payload.tool_name, payload.tool_input:
            case "write_todos", {"todos": todos} if (steps := steps_in(todos, "description")) is not None:
                self._state.plan(progress_of(steps))
            case "invoke_agent", _ if not self._subagents():
                self._drop([call for call in self._calls if call.has_asked])

    def _open_dialog(self, details: dict[Any, Any], started: float) -> None:
        self._join_turn()
        self._asked_at, kind = started, first_text(details, "type")
        subject = first_text(details, "command", "fileName", "toolName")
        candidates = [call for call in reversed(self._calls) if not call.has_asked]
        fitting = [call for call in candidates if call.words == subject or call.tool == kind]
        fitting += [call for call in candidates if subject and subject[:100] in call.words]
        if not (call := next(iter(fitting + candidates), None)):  # it began before this daemon did
            self._calls.append(call := _OpenCall(new_id(), "", subject or first_text(details, "title")))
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

    def _has_run(self, call: _OpenCall | None) -> None:
        if not self._has_parallel_batches():
            self._state.withdraw(*self._state.requests)
        elif call:
            self._state.withdraw(call.id)

    def _drop(self, calls: list[_OpenCall]) -> None:
        self._state.withdraw(*(call.id for call in calls))
        self._calls = [call for call in self._calls if call not in calls]

    def _subagents(self) -> int:
        return sum(call.tool == SUBAGENT_TOOL for call in self._calls)

    def _has_parallel_batches(self) -> bool:
        return self._subagents() > 1

    def _stop_at(self, payload: Payload, call: Call) -> None:
        """A subagent takes this for a failed call, so every hook gets it until the main agent's has."""
        receipt, self._receipt = self._receipt, None
        call.reply(_END_TURN, lambda delivered: self._say(Receipt(receipt, delivered)) if receipt else None)
        if payload.hook_event_name == "AfterTool":
            self._end_call(payload)
        if self._state.turn and not self._subagents():
            self._finish(Report(State.CANCELLED))

    def _observe(self, status: dict[str, Any]) -> None:
        match status:
            case {"context": float(share)} if 0 <= share <= 1:
                self._state.context = share

    def _finish(self, result: Report) -> None:
        receipt, self._receipt = self._receipt, None
        if receipt:  # the turn had no further step
            self._say(Receipt(receipt, delivered=False))
        self._drop(self._calls)
        super()._finish(result)

    def _publish(self) -> None:
        state = self._state
        state.calls = {call.id: call.words for call in self._calls if call.tool != SUBAGENT_TOOL}
        state.subagents = self._subagents() if state.turn else 0
        state.can_stop = self._is_stopping or not state.requests  # nothing of ours can close a dialog
        super()._publish()
