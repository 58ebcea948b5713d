"""What Copilot's calls have done. Its extension and its transcript tell that in the same events."""

import re
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from hooks.copilot import requests
from hooks.decoding.json_data import convert_or_none, first_text
from hooks.plugin.calls import ran
from hooks.requests import wording
from hooks.requests.project import Project
from scenes.messages import Change, Changed, Count, TurnNews

EVENTS = ("tool.execution_start", "tool.execution_complete", "permission.requested", "permission.completed")

_SHELL_ID = re.compile(r"<command [^<>]*shellId: ([\w-]+)[^<>]*>\s*\Z")
_OWN_FILES = "/session-state/"  # It keeps its plan there, and never asks.


class Finished(Struct, array_like=True):
    """A call that has run."""

    id: str
    asked: bool | None
    command: str = ""
    failed: bool = False
    paths: list[str] = []  # that it has edited
    added: Count = 0
    removed: Count = 0
    tool: str = ""  # of an MCP server
    arguments: Any = None

    def news(self, project: Project) -> list[TurnNews]:
        if self.command:
            return [
                *ran(wording.shell_command(self.command, {}).run_in("", project), self.asked, self.failed)
            ]
        if self.tool:
            return [*ran(wording.any_tool(self.tool, self.arguments, project), self.asked)]
        if not (paths := [path for path in self.paths if _OWN_FILES not in path]):
            return []
        caution = project.caution_for_writing(paths[: wording.MOST_FOLLOWED])
        # Its lines are counted for the whole call.
        changes = (Change(paths[0], self.added, self.removed), *map(Change, paths[1:]))
        return [*ran(wording.Wording(", ".join(paths)).cautioned(caution), self.asked), Changed(changes)]


class _Lines(Struct, rename="camel"):
    lines_added: Count = 0
    lines_removed: Count = 0


@dataclass
class _Call:
    asked: bool | None
    agent_id: str
    start: dict[str, Any] | None = None  # It can ask before it starts.
    is_allowed: bool = True
    shell_id: str = ""  # Its call has returned, and its command runs on.


class Calls:
    def __init__(self) -> None:
        self._open: dict[str, _Call] = {}

    def hear(self, event: dict[str, Any]) -> list[Finished]:
        data, agent_id = event.get("data"), first_text(event, "agentId")
        if not isinstance(data, dict):
            return []
        new = _Call(None if event.get("again") else False, agent_id)
        match event.get("type"), data:
            case "tool.execution_start", {"toolCallId": str(call_id)}:
                self._open.setdefault(call_id, new).start = data
            case "permission.requested", {"permissionRequest": {"toolCallId": str(call_id)}}:
                if not data.get("resolvedByHook"):
                    self._open.setdefault(call_id, new).is_allowed = False
            case "permission.completed", {"toolCallId": str(call_id), "result": {"kind": str(kind)}}:
                if call := self._open.get(call_id):
                    if not call.is_allowed and data.get("decisionSource") in (None, "human_response"):
                        call.asked = True
                    call.is_allowed = kind.startswith("approved")
            case "tool.execution_complete", {"toolCallId": str(call_id)}:
                return self._complete(call_id, data) + self._exits(data)
            case "abort" | "assistant.idle" | "session.idle" | "subagent.completed" | "subagent.failed", _:
                return self.end(agent_id)
        return []

    def end(self, agent_id: str = "") -> list[Finished]:
        """A command that is interrupted has no end of its own, and nor has one in the background."""
        ended = {key: call for key, call in self._open.items() if call.agent_id == agent_id}
        self._open = {key: call for key, call in self._open.items() if key not in ended}
        return [
            Finished(key, call.asked, _command(call))
            for key, call in ended.items()
            if call.is_allowed and _command(call)
        ]

    def _complete(self, call_id: str, data: dict[str, Any]) -> list[Finished]:
        call = self._open.pop(call_id, None)
        if not (call and call.start and call.is_allowed and data.get("success")):
            return []
        match data:
            case {"shellExecution": {"exitCode": code}} if _command(call):
                return [Finished(call_id, call.asked, _command(call), bool(code))]
            case {"result": {"content": str(text)}} if _command(call) and (
                found := _SHELL_ID.search(text[-999:])
            ):
                call.shell_id, self._open[call_id] = found[1], call
            case _ if _command(call):
                return [Finished(call_id, call.asked, _command(call))]
            case {"fileEdits": list(edits)}:
                telemetry = data.get("toolTelemetry")
                metrics = telemetry.get("metrics") if isinstance(telemetry, dict) else None
                lines = convert_or_none(metrics, _Lines) or _Lines()
                paths = [first_text(edit, "path") for edit in edits if isinstance(edit, dict)]
                return [
                    Finished(call_id, call.asked, "", False, paths, lines.lines_added, lines.lines_removed)
                ]
            case _ if call.start.get("mcpServerName"):
                tool = first_text(call.start, "toolName")
                return [Finished(call_id, call.asked, tool=tool, arguments=call.start.get("arguments"))]
        return []

    def _exits(self, data: dict[str, Any]) -> list[Finished]:
        """The model reads how a long command has ended with a later call."""
        match data:
            case {"result": {"contents": [*_, {"shellId": str(shell_id), "exitCode": code}]}}:
                for key, call in self._open.items():
                    if call.shell_id == shell_id:
                        del self._open[key]
                        return [Finished(key, call.asked, _command(call), bool(code))]
        return []


def _command(call: _Call) -> str:
    match call.start:
        case {"toolName": requests.SHELL_TOOL, "arguments": {"command": str(command)}}:
            return command
    return ""
