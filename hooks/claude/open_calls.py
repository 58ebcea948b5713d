"""The tool calls of one conversation that have begun and not yet ended."""

from contextlib import suppress
from dataclasses import dataclass

import msgspec

from hooks.agent_process import RunningCommand
from hooks.payload import Payload
from hooks.session import ToolCall

REMEMBERED = 256
SUBAGENT_TOOLS = ("Agent", "Task")


@dataclass
class _OpenCall:
    tool_call: ToolCall
    command: RunningCommand | None
    has_asked: bool = False


class OpenCalls:
    def __init__(self) -> None:
        self._calls: dict[str, _OpenCall] = {}  # by tool_use_id
        self._background: list[str] = []  # the ids of subagents

    def hear(self, payload: Payload, now: float) -> None:
        event, call_id = payload.hook_event_name, payload.tool_use_id
        if event == "PreToolUse" and call_id and len(self._calls) < REMEMBERED:
            self._calls[call_id] = _OpenCall(ToolCall.of(payload, payload.tool_input), _command(payload, now))
        elif event in ("PostToolUse", "PostToolUseFailure"):
            self._calls.pop(call_id or "", None)
        started = [*_started_in_background(payload), *(task.id for task in payload.background_tasks or ())]
        self._background = list(dict.fromkeys(self._background + started))[-REMEMBERED:]

    def forget(self, agent_id: str | None) -> None:
        self._calls = {key: each for key, each in self._calls.items() if each.tool_call.agent_id != agent_id}

    def asking(self, tool_call: ToolCall) -> str | None:
        """A request names no call, but the PreToolUse before it did. Returns that id, once."""
        for call_id, each in self._calls.items():
            if each.tool_call == tool_call and not each.has_asked:
                each.has_asked = True
                return call_id
        return None

    def is_in_foreground(self, agent_id: str | None) -> bool:
        in_subagent = any(each.tool_call.tool_name in SUBAGENT_TOOLS for each in self._calls.values())
        return agent_id is None or (in_subagent and agent_id not in self._background)

    def may_ask_beside(self, call_id: str) -> bool:
        """Whether another call could open a dialog at the same time as this one."""
        return any(
            key != call_id and each.tool_call.tool_name not in SUBAGENT_TOOLS
            for key, each in self._calls.items()
            if self.is_in_foreground(each.tool_call.agent_id)
        )

    def commands(self, in_foreground: bool) -> list[RunningCommand]:
        return [
            each.command
            for each in self._calls.values()
            if each.command and self.is_in_foreground(each.tool_call.agent_id) == in_foreground
        ]


def _command(payload: Payload, now: float) -> RunningCommand | None:
    match payload.tool_name, payload.tool_input:
        case "Bash", {"command": str(text), **rest} if not rest.get("run_in_background"):
            return RunningCommand(text, now)
    return None


def _started_in_background(payload: Payload) -> list[str]:
    if payload.tool_name in SUBAGENT_TOOLS and payload.tool_response:
        with suppress(msgspec.DecodeError):
            match msgspec.json.decode(payload.tool_response):
                case {"isAsync": True, "agentId": str(agent_id)}:
                    return [agent_id]
    return []
