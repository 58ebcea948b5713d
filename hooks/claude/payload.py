"""What Claude Code sends to a hook, and what it takes back."""

import re
from typing import Any

from msgspec import Raw, Struct

from hooks.claude.install import EVENTS
from hooks.claude.mod_state import ModState
from hooks.decoding.payload import FilePath, Hook, Id, Moment, Payload
from hooks.sessions.hook_decoder import Output, ToolCall
from scenes.model import Name

BESIDE_TURNS = ("ModState", "CueListener", "CueFetched", "CueTaken")  # The mod sends these at any time.
_FROM_THE_MOD = ("TurnListener", "TurnAborted", "DialogInFront", *BESIDE_TURNS)
_OWN_MARKUP = re.compile(r"<(?:[a-z]+(?:-[a-z]+)+|channel)[ >]")
_MOMENTS = {"SessionStart": Moment.START, "UserPromptSubmit": Moment.PROMPT, "SessionEnd": Moment.END}


class BackgroundTask(Struct):
    id: Id = ""
    type: Id = ""
    command: str = ""


class ClaudePayload(Payload):
    essentials = ("hook_event_name", "session_id", "agent_id", "tool_name", "tool_use_id", "cwd")
    arguments = "tool_input"

    hook_event_name: Id
    session_id: Name
    cwd: FilePath | None = None
    transcript_path: FilePath | None = None
    scratchpad_dir: FilePath | None = None
    prompt_id: Id | None = None
    permission_mode: Id | None = None
    prompt: Any = None
    agent_id: Id | None = None  # set for a subagent
    tool_name: Id = ""
    tool_input: Any = None
    tool_use_id: Id | None = None
    tool_response: Raw = Raw()
    source: Any = None
    reason: Any = None
    error: Any = None
    is_interrupt: Any = None
    message: str | None = None
    notification_type: Id | None = None
    last_assistant_message: str | None = None
    background_tasks: list[BackgroundTask] | None = None
    permission_suggestions: list[Raw] | None = None
    session_title: Any = None
    context_window: Any = None
    # Only the mod sends these.
    turn_id: Id | None = None
    state: ModState | None = None
    dialogs: list[Id] | None = None  # the calls of this turn that have last had one
    receipt: int | None = None
    order: int = 0  # It counts the mod's events, which can overtake each other.

    def hook(self) -> Hook | None:
        event = self.hook_event_name
        moment = _MOMENTS.get(event, Moment.OTHER)
        if event not in EVENTS + _FROM_THE_MOD or (self.agent_id is not None and moment is Moment.END):
            return None
        if event == "PermissionRequest":
            moment = Moment.REQUEST
        elif self.agent_id is not None:
            moment = Moment.OTHER
        elif moment is Moment.END and self.reason in ("clear", "resume"):
            moment = Moment.SWITCH
        return Hook(self.session_id, moment, self.cwd, is_quit=self.reason != "other")

    @property
    def is_own_prompt(self) -> bool:
        """Claude Code prompts itself with tagged text, such as <task-notification>."""
        return not isinstance(self.prompt, str) or bool(_OWN_MARKUP.match(self.prompt))

    @property
    def arguments_by_name(self) -> dict[str, Any]:
        return self.tool_input if isinstance(self.tool_input, dict) else {}

    def tool_call(self) -> ToolCall:
        return ToolCall.of(self.agent_id, self.tool_name, self.tool_input)


def permission(decision: dict[str, Any]) -> Output:
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}
