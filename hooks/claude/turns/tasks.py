"""Claude Code's list of tasks. Its hooks tell only of changes, so the list is kept here."""

from typing import Any

from hooks.claude.payload import ClaudePayload
from hooks.claude.process.files import MOST_TASKS
from hooks.decoding.json_data import decode_or_none, first_text
from hooks.sessions.work import PlanStep, progress_of, steps_in
from scenes.messages import Progress

_TOOLS = ("TodoWrite", "TaskCreate", "TaskUpdate")


class Tasks:
    def __init__(self) -> None:
        self._steps: dict[str, PlanStep] = {}  # by id

    @property
    def progress(self) -> Progress:
        return progress_of(list(self._steps.values()))

    def add(self, task_id: str, task: dict[Any, Any]) -> None:
        if len(self._steps) < MOST_TASKS:
            self._steps[task_id] = PlanStep(
                first_text(task, "activeForm", "subject"), first_text(task, "status")
            )

    def drop_if_finished(self) -> None:
        """Claude Code does that too, a few seconds after the last is done, and fires no hook."""
        if all(step.status == "completed" for step in self._steps.values()):
            self._steps = {}

    def hear(self, payload: ClaudePayload) -> bool:
        """Returns whether it was about the list. Subagents share the tasks, but have their own to-dos."""
        if payload.hook_event_name != "PostToolUse" or payload.tool_name not in _TOOLS:
            return False
        match payload.tool_name, payload.tool_input, decode_or_none(payload.tool_response, object):
            case "TodoWrite", {"todos": todos}, _ if payload.agent_id is None:
                if (steps := steps_in(todos, "activeForm", "content")) is None:
                    return False
                self._steps = {str(position): step for position, step in enumerate(steps)}
            case "TaskCreate", dict(task), {"task": {"id": str(task_id)}}:
                self.drop_if_finished()
                self.add(task_id, task)
            case "TaskUpdate", dict(change), {"success": True, "taskId": str(task_id)} if (
                task_id in self._steps
            ):
                text, status = self._steps[task_id]
                text = first_text(change, "activeForm", "subject") or text
                self._steps[task_id] = PlanStep(text, first_text(change, "status") or status)
                if change.get("status") == "deleted":
                    del self._steps[task_id]
            case _:
                return False
        return True
