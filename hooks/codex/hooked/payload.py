"""What Codex sends to a hook."""

from typing import Any

from msgspec import Raw

from hooks.codex.install import EVENTS
from hooks.decoding.payload import FilePath, Hook, Id, Moment, Payload
from hooks.sessions.hook_decoder import ToolCall
from scenes.model import Name

_MOMENTS = {"SessionStart": Moment.START, "UserPromptSubmit": Moment.PROMPT, "SessionEnd": Moment.END}


class CodexPayload(Payload):
    essentials = ("hook_event_name", "session_id", "agent_id", "turn_id", "tool_name", "tool_use_id", "cwd")
    answer, arguments = "last_assistant_message", "tool_input"

    hook_event_name: Id
    session_id: Name
    cwd: FilePath | None = None
    transcript_path: FilePath | None = None
    turn_id: Id | None = None
    agent_id: Id | None = None  # set for a subagent
    permission_mode: Id | None = None
    tool_name: Id = ""
    tool_input: Any = None
    tool_use_id: Id | None = None
    tool_response: Raw = Raw()
    source: Any = None
    prompt: Any = None
    stop_hook_active: Any = None  # Another Stop hook has continued this turn.
    last_assistant_message: str | None = None

    def hook(self) -> Hook | None:
        event, is_main = self.hook_event_name, self.agent_id is None
        if event not in EVENTS or (event == "SessionEnd" and not is_main):
            return None
        moment = _MOMENTS.get(event, Moment.OTHER) if is_main else Moment.OTHER
        return Hook(self.session_id, Moment.REQUEST if event == "PermissionRequest" else moment, self.cwd)

    def tool_call(self) -> ToolCall:
        """Codex drops a patch's last newline between one event and the next."""
        command = self.tool_input.get("command") if isinstance(self.tool_input, dict) else None
        return ToolCall.of(
            self.agent_id, self.tool_name, command.strip() if isinstance(command, str) else command
        )
