"""The tool calls of one conversation that have begun and not yet ended."""

from contextlib import suppress
from dataclasses import dataclass

import msgspec

from hooks.decoding.payload import Payload
from hooks.routing.agent_process import Commands, RunningCommand
from hooks.sessions.hook_session import ToolCall
from hooks.sessions.standing import call_in_words

REMEMBERED = 256
SUBAGENT_TOOLS = ("Agent", "Task")


@dataclass
class _OpenCall:
    tool_call: ToolCall
    command: RunningCommand | None
    is_for_background: bool
    words: str
    has_asked: bool = False


class OpenCalls:
    def __init__(self) -> None:
        self._calls: dict[str, _OpenCall] = {}  # by tool_use_id
        self._background: list[str] = []  # the ids of subagents and of commands
        self._background_subagents: set[str] = set()  # those that are still at work

    def hear(self, payload: Payload, now: float | None) -> None:
        """`now` is None for a call that began at a time that we do not know."""
        event, call_id = payload.hook_event_name, payload.tool_use_id
        if event == "PreToolUse" and call_id and len(self._calls) < REMEMBERED:
            self._calls.setdefault(call_id, _open_call(payload, now))
        elif event in ("PostToolUse", "PostToolUseFailure"):
            self._calls.pop(call_id or "", None)
        begun = _started_in_background(payload)
        started = [*begun, *(task.id for task in payload.background_tasks or ())]
        if event == "Stop":
            tasks = payload.background_tasks or ()
            self._background_subagents = {task.id for task in tasks if task.type == "subagent"}
        elif event == "SubagentStop":
            self._background_subagents.discard(payload.agent_id or "")
        elif payload.tool_name in SUBAGENT_TOOLS and len(self._background_subagents) < REMEMBERED:
            self._background_subagents.update(begun[:1])
        if started:
            self._background = list(dict.fromkeys(self._background + started))[-REMEMBERED:]

    def forget(self, agent_id: str | None) -> None:
        self._calls = {key: each for key, each in self._calls.items() if each.tool_call.agent_id != agent_id}

    def asking(self, tool_call: ToolCall) -> str | None:
        """A request names no call, but the PreToolUse before it did. Returns that id, once.

        Another hook may have rewritten the input since. Then it must be the only call of its tool.
        """
        of_tool = {
            call_id: each
            for call_id, each in self._calls.items()
            if each.tool_call[:2] == tool_call[:2] and not each.has_asked
        }
        fitting = [call_id for call_id, each in of_tool.items() if each.tool_call == tool_call]
        if not (fitting or len(of_tool) == 1):
            return None
        call_id = (fitting or list(of_tool))[0]
        of_tool[call_id].has_asked = True
        return call_id

    def is_in_foreground(self, agent_id: str | None) -> bool:
        in_subagent = any(each.tool_call.tool_name in SUBAGENT_TOOLS for each in self._calls.values())
        return agent_id is None or (in_subagent and agent_id not in self._background)

    def may_ask_beside(self, call_id: str | None) -> bool:
        """Whether another call could open a dialog at the same time as this one."""
        return any(
            key != call_id and each.tool_call.tool_name not in SUBAGENT_TOOLS
            for key, each in self._calls.items()
            if self.is_in_foreground(each.tool_call.agent_id)
        )

    def running(self) -> dict[str, str]:
        """In words. A call that has started a subagent says less than that subagent's own calls do."""
        own = {
            key: each for key, each in self._calls.items() if each.tool_call.tool_name not in SUBAGENT_TOOLS
        }
        return {key: each.words for key, each in (own or self._calls).items()}

    def subagents(self) -> int:
        in_front = sum(each.tool_call.tool_name in SUBAGENT_TOOLS for each in self._calls.values())
        return in_front + len(self._background_subagents)

    def commands(self) -> Commands:
        commands = Commands([], [], frozenset(self._background))
        for each in self._calls.values():
            if each.command:
                is_in_front = self.is_in_foreground(each.tool_call.agent_id) and not each.is_for_background
                (commands.foreground if is_in_front else commands.background).append(each.command)
        return commands


def _open_call(payload: Payload, now: float | None) -> _OpenCall:
    tool_call = ToolCall.of(payload, payload.tool_input)
    words = call_in_words(payload.tool_name, payload.tool_input)
    match payload.tool_name, payload.tool_input:
        case "Bash" | "Monitor" as tool, {"command": str(text), **rest}:
            is_for_background = tool == "Monitor" or bool(rest.get("run_in_background"))
            return _OpenCall(tool_call, RunningCommand(text, now), is_for_background, words)
    return _OpenCall(tool_call, None, False, words)


class _Started(msgspec.Struct, rename="camel"):
    is_async: bool = False
    agent_id: str = ""
    background_task_id: str = ""
    task_id: str = ""


def _started_in_background(payload: Payload) -> list[str]:
    if payload.tool_name in (*SUBAGENT_TOOLS, "Bash", "Monitor") and payload.tool_response:
        with suppress(msgspec.DecodeError):
            started = msgspec.json.decode(payload.tool_response, type=_Started)
            ids = (started.agent_id if started.is_async else "", started.background_task_id, started.task_id)
            return list(filter(None, ids))
    return []
