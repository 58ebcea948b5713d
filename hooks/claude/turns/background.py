"""The commands that Claude Code has sent to the background.

The Stop hook lists them, and each that ends prompts Claude Code with a notification. One that its user ends
may not, but the status says whether any is left.
"""

import re

from hooks.claude.payload import ClaudePayload
from hooks.claude.process.status import Status
from hooks.claude.turns.open_calls import REMEMBERED, SUBAGENT_TOOLS, started_in_background
from hooks.decoding.json_data import first_text
from hooks.sessions.events import InBackground
from hooks.sessions.session import Session
from scenes.messages import Ran
from scenes.model import LONGEST_SUMMARY

_ENDED = re.compile(r"<task-id>([^<]*)</task-id>(?:\s*<([\w-]+)>[^<]*</\2>)*?\s*<status>(\w+)</status>")


class Background:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._tasks: dict[str, str] = {}  # their commands, by id
        self._changed = 0.0  # when a hook last added to them
        self._is_over = False  # The status has said so, which can be before their notifications.

    def hear(self, payload: ClaudePayload, now: float) -> None:
        event, prompt = payload.hook_event_name, payload.prompt
        if event == "Stop" and (tasks := payload.background_tasks) is not None:
            self._tasks = {task.id: task.command for task in tasks if task.type != "subagent"}
            self._changed, self._is_over = now, False
        elif event == "UserPromptSubmit" and isinstance(prompt, str) and payload.is_own_prompt:
            for task, _, status in _ENDED.findall(prompt):
                if status != "running" and (command := self._tasks.pop(task, "")) and status == "failed":
                    self._session.hear(Ran(words=command, failed=True, asked=None))  # It has been counted.
        elif payload.tool_name not in SUBAGENT_TOOLS and (begun := started_in_background(payload)):
            self._tasks = {} if self._is_over else dict(list(self._tasks.items())[-REMEMBERED:])
            self._tasks[begun[0]] = first_text(payload.arguments_by_name, "command")[:LONGEST_SUMMARY]
            self._changed, self._is_over = now, False
        else:
            return
        self._session.hear(InBackground(0 if self._is_over else len(self._tasks)))

    def observe(self, status: Status) -> None:
        if status.is_at_rest and status.since > self._changed:
            self._is_over = not status.has_commands
            # One may have begun before this daemon did, or before /clear.
            self._session.hear(InBackground(0 if self._is_over else max(len(self._tasks), 1)))
