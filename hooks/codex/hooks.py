"""Codex's hook events. A blocked hook hides Codex's own prompt until it returns."""

from collections.abc import Callable

from hooks import wording
from hooks.session import ALLOW, DENY, Asked, Call, HookSession, Payload, ToolCall, new_id
from scenes.messages import Describe, End, News, Report, Source
from scenes.model import Prompt, Request, State

QUESTION_TOOL = "request_user_input"
_TURN_ENDS = {"Stop": State.SUCCESS, "Interrupt": State.CANCELLED}


class CodexSession(HookSession):
    def __init__(self, say: Callable[[News, Source], None]) -> None:
        super().__init__(say)
        self._turn_over = False
        self._approved: list[ToolCall] = []

    def hear(self, payload: Payload, call: Call) -> None:
        event, is_main = payload.hook_event_name, payload.agent_id is None
        if event != "PermissionRequest":
            call.reply()
        if event == "SessionEnd":
            if is_main:
                self._say(End())
            return
        self._say(Describe(cwd=(payload.cwd or "") if is_main else ""))

        if event in ("UserPromptSubmit", "SubagentStop", *_TURN_ENDS):
            self._withdraw(lambda asked: asked.tool_call.agent_id == payload.agent_id)
            self._approved = [key for key in self._approved if key.agent_id != payload.agent_id]
        elif event == "PostToolUse":
            self._finish(payload)
        if is_main:
            self._follow_turn(payload)

        if event == "PermissionRequest":
            self._open(payload, _approval(payload, call.timeout), call)
        elif event == "PreToolUse" and payload.tool_name == QUESTION_TOOL:
            self._open(payload, _question(payload), None)

    def _open(self, payload: Payload, request: Request, call: Call | None) -> None:
        self._ask(Asked(request.id, request.prompt, _key(payload), [ALLOW, DENY], call), request)

    def _follow_turn(self, payload: Payload) -> None:
        event = payload.hook_event_name
        if event == "SessionStart" and payload.source != "compact":
            self._say(Report(State.IDLE))
        elif event in _TURN_ENDS:
            self._turn_over = True
            self._say(Report(_TURN_ENDS[event], payload.last_assistant_message or ""))
        elif event in ("UserPromptSubmit", "PreToolUse", "PermissionRequest") or (
            event == "PostToolUse" and not self._turn_over
        ):
            self._turn_over = False
            self._say(Report(State.RUNNING))

    def _finish(self, payload: Payload) -> None:
        """A request has no id, so a prompt answered at the keyboard is known by its command."""
        key = _key(payload)
        if key in self._approved:
            self._approved.remove(key)
            return
        twins = [asked for asked in self._asked.values() if not asked.call and asked.tool_call == key]
        self._withdraw(lambda asked: asked in twins[:1])

    def _chosen(self, asked: Asked, index: int) -> None:
        if asked.decisions[index] is ALLOW:
            self._approved = [*self._approved[-63:], asked.tool_call]


def _key(payload: Payload) -> ToolCall:
    command = payload.tool_input.get("command") if isinstance(payload.tool_input, dict) else None
    return ToolCall.of(payload, command)


def _approval(payload: Payload, timeout: float) -> Request:
    summary, detail, command = wording.tool_call(payload.tool_name, payload.tool_input)
    return Request(
        new_id(), summary, payload.tool_name, detail, command, prompt=Prompt.HIDDEN, timeout=timeout
    )


def _question(payload: Payload) -> Request:
    match payload.tool_input:
        case {"questions": [{"question": str(text)}, *_]}:
            pass
        case _:
            text = "A question"
    return Request(new_id(), text, question=True, keyboard_only=True, prompt=Prompt.SHOWN)
