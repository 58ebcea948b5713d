"""A Claude Code conversation's title, running calls, subagents, context and plan."""

from typing import Any

from hooks.claude import transcript
from hooks.claude.open_calls import OpenCalls
from hooks.claude.status import Status
from hooks.claude.tasks import Tasks
from hooks.decoding.payload import Payload
from hooks.routing.agent_process import AgentProcess
from hooks.sessions.standing import LOOKS_AFTER_A_HOOK, Told, call_in_words, share_of
from scenes.messages import Standing, Title, Work

_BEGINNINGS = ("SessionStart", "UserPromptSubmit")


class ClaudeStanding:
    def __init__(self, calls: OpenCalls) -> None:
        self._calls, self._tasks, self._told = calls, Tasks(), Told()
        self._title: Title | None = None
        self._transcript, self._looks_left = "", 0
        self._has_caught_up = False
        self._missed: dict[str, str] = {}  # calls that began before this daemon did
        self._window: Any = None
        self._used: int | None = None

    def hear(self, payload: Payload, agent: AgentProcess) -> None:
        event, is_main = payload.hook_event_name, payload.agent_id is None
        self._catch_up(agent, payload.session_id, is_in_a_turn=event not in _BEGINNINGS)
        if event in ("PostToolUse", "PostToolUseFailure"):
            self._missed.pop(payload.tool_use_id or "", None)
        elif is_main and event in (*_BEGINNINGS, "PostToolBatch", "Stop"):
            self._missed = {}
        if is_main and event in _BEGINNINGS:
            self._told = Told()  # the row may have shown another conversation meanwhile
            self._carry_plan_over()
        if self._tasks.hear(payload):
            self._told.new_progress = self._tasks.progress
        if not is_main:
            return
        if isinstance(payload.session_title, str):
            self._title = Title(payload.session_title)
        if isinstance(payload.context_window, dict):
            self._window = payload.context_window.get("context_window_size")
        self._transcript, self._looks_left = payload.transcript_path or self._transcript, LOOKS_AFTER_A_HOOK

    def observe(self, status: Status) -> None:
        if status.is_at_rest:
            self._missed = {}
        if status.name_source == "user" and isinstance(status.name, str):
            self._title = Title(status.name)

    def look_again(self, agent: AgentProcess, status: Status | None) -> None:
        if status:  # an agent that is stuck sends no hook
            self._catch_up(agent, status.session_id, is_in_a_turn=not status.is_at_rest)
        if self._looks_left and self._transcript:
            self._looks_left -= 1
            tail = agent.read_tail(self._transcript, transcript.TAIL)
            self._used = transcript.tokens_in_use(tail, otherwise=self._used)

    def take_news(self) -> list[Standing]:
        work = Work(
            self._calls.running() or self._missed.copy(),
            self._calls.subagents(),
            share_of(self._used, self._window),
        )
        return self._told.changes(self._title, work)

    def _catch_up(self, agent: AgentProcess, session_id: str, is_in_a_turn: bool) -> None:
        """The conversation may have been resumed, or have begun before this daemon did."""
        if self._has_caught_up:
            return
        self._has_caught_up = True
        for task_id, task in agent.saved_tasks(session_id).items():
            self._tasks.add(task_id, task)
        if is_in_a_turn:
            self._carry_plan_over()
            for call in agent.unfinished_calls(session_id):
                self._missed[call.tool_use_id or ""] = call_in_words(call.tool_name, call.tool_input)

    def _carry_plan_over(self) -> None:
        """The board forgets a plan when the next turn begins, but Claude Code goes on with its list."""
        self._tasks.drop_if_finished()
        if self._tasks.progress.total:
            self._told.new_progress = self._tasks.progress
