"""A Claude Code conversation's title, context and plan."""

from typing import Any

from hooks.claude.payload import ClaudePayload
from hooks.claude.process import transcript
from hooks.claude.process.agent import ClaudeProcess
from hooks.claude.process.status import Status
from hooks.claude.turns.missed import MissedCalls
from hooks.claude.turns.tasks import Tasks
from hooks.decoding.transcripts import FollowedFile
from hooks.sessions.events import ContextUsed
from hooks.sessions.session import Session
from hooks.sessions.work import share_of
from scenes.messages import Title

_BEGINNINGS = ("SessionStart", "UserPromptSubmit")


class Details:
    def __init__(self, session: Session, missed: MissedCalls) -> None:
        self._session, self._tasks, self.transcript = session, Tasks(), FollowedFile()
        self._missed, self._has_caught_up = missed, False
        self._window: Any = None
        self._used: int | None = None
        self.continued_at = 0.0  # on the steady clock

    def hear(self, payload: ClaudePayload, agent: ClaudeProcess) -> None:
        event = payload.hook_event_name
        self._catch_up(agent, payload.session_id, is_in_a_turn=event not in _BEGINNINGS)
        if self._tasks.hear(payload):
            self._session.hear(self._tasks.progress)
        if payload.agent_id is not None:
            return
        if event in _BEGINNINGS:
            self._carry_plan_over()
        if isinstance(payload.session_title, str):
            self._session.hear(Title(payload.session_title))
        if isinstance(payload.context_window, dict):
            self._window = payload.context_window.get("context_window_size")
            self._session.hear(ContextUsed(share_of(self._used, self._window)))
        self.transcript.path = payload.transcript_path or self.transcript.path

    def observe(self, status: Status) -> None:
        if status.is_at_rest:
            self._missed.forget()
        if status.name_source == "user" and isinstance(status.name, str):
            self._session.hear(Title(status.name))

    def look_again(self, agent: ClaudeProcess, status: Status | None) -> None:
        if status:  # An agent that is stuck sends no hook.
            self._catch_up(agent, status.session_id, is_in_a_turn=not status.is_at_rest)
        if tail := self.transcript.changed_tail(agent):
            if wall_time := transcript.continued_at(tail):
                self.continued_at = agent.system.steady_time(wall_time)
            self._used = transcript.tokens_in_use(tail, otherwise=self._used)
            self._session.hear(ContextUsed(share_of(self._used, self._window)))

    def _catch_up(self, agent: ClaudeProcess, session_id: str, is_in_a_turn: bool) -> None:
        """The conversation may have been resumed, or have begun before this daemon did."""
        if self._has_caught_up:
            return
        self._has_caught_up = True
        for task_id, task in agent.home.tasks(session_id).items() if agent.home else ():
            self._tasks.add(task_id, task)
        if is_in_a_turn:
            self._carry_plan_over()
            self._missed.catch_up(agent.unfinished_calls(session_id))

    def _carry_plan_over(self) -> None:
        """The board forgets a plan when the next turn begins, but Claude Code goes on with its list."""
        self._tasks.drop_if_finished()
        if self._tasks.progress.total:
            self._session.hear(self._tasks.progress)
