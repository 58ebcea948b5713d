"""Whether Claude Code is working, and how its last turn ended.

The Stop hook does not mean that the work is over: subagents may run on, and another Stop hook may send the
main agent back to work. The status file knows, so a result is shown only once that is no longer busy.
Without the file, we go by the subagents that the Stop hook lists.
"""

from collections.abc import Callable
from dataclasses import dataclass

from hooks.claude.status import Status
from hooks.decoding.payload import Payload
from hooks.sessions.hook_session import Call, new_id
from scenes.messages import Report
from scenes.model import State


@dataclass
class OpenTurn:
    """A turn of the main agent."""

    id: str
    started: float
    prompt_id: str | None = None  # None if we have missed its start
    result: Report | None = None  # from its Stop hook, while other Stop hooks may still continue it
    stop_receipt: int | None = None  # of a Stop that has yet to land
    commands_were_ended: bool = False  # for that Stop
    listener: Call | None = None  # the mod's, which ends the turn when it gets a reply
    mod_id: str | None = None  # what the mod calls this turn

    def dismiss_listener(self) -> None:
        """An empty reply lets the turn go on."""
        listener, self.listener = self.listener, None
        if listener:
            listener.reply()


class Activity:
    def __init__(self, on_end: Callable[[OpenTurn | None, State], None]) -> None:
        self.turn: OpenTurn | None = None
        self.status: Status | None = None
        self._on_end = on_end
        self._result: Report | None = None
        self._subagents: set[str] = set()

    def hear(self, payload: Payload, now: float) -> None:
        event, said = payload.hook_event_name, payload.last_assistant_message or ""
        if payload.agent_id is not None:
            if event == "SubagentStop":
                self._subagents.discard(payload.agent_id)
        elif event == "SessionStart" and payload.source != "compact":
            self.end_turn(Report(State.IDLE))
        elif event == "Stop":
            self._subagents = {task.id for task in payload.background_tasks or () if task.type == "subagent"}
            if self.turn and self._is_busy() and not self._subagents:
                self.turn.result = Report(State.SUCCESS, said)
            else:
                self.end_turn(Report(State.SUCCESS, said))
        elif event == "StopFailure":
            self.end_turn(Report(State.ERROR, said or str(payload.error or "")))
        elif event == "UserPromptSubmit":
            if not self._is_queued(payload):
                self.end_turn(Report(State.IDLE))
                self.turn = OpenTurn(new_id(), now, payload.prompt_id)
        elif event == "TurnListener" and self._is_busy():  # a queued prompt starts its turn with no hook
            self.turn = self.turn or OpenTurn(new_id(), now)
        elif event in ("PreToolUse", "PermissionRequest"):
            self.turn = self.turn or OpenTurn(new_id(), now)
            self.turn.result = None
        elif event.startswith("PostTool") and self._result is None:
            self.turn = self.turn or OpenTurn(new_id(), now)

    def _is_queued(self, prompt: Payload) -> bool:
        """A prompt that is typed during a turn fires its hook at once, under the id of that turn's prompt."""
        turn = self.turn
        if turn and turn.prompt_id:
            return turn.prompt_id == prompt.prompt_id
        return bool(turn and self.status and self._is_busy() and self.status.since <= turn.started)

    def observe(self, status: Status | None) -> None:
        """None stands for a status that we do not understand."""
        was_at_rest, self.status = self.status and self.status.is_at_rest, status
        turn, is_busy = self.turn, self._is_busy()
        if turn and turn.result and not is_busy:
            self.end_turn(turn.result)
        elif turn and status and status.is_at_rest and status.since > turn.started:
            self.end_turn(Report(State.CANCELLED))  # Esc fires no hook
        elif not turn and status and status.status == "busy":
            if self._result is None:  # we have joined in the middle of a turn
                self.turn = OpenTurn(new_id(), status.since)
            elif was_at_rest:  # this is new work, such as /compact, so the last result is out of date
                self._result = Report(State.IDLE)

    def end_turn(self, result: Report) -> None:
        turn, self.turn, self._result = self.turn, None, result
        self._on_end(turn, result.state)

    def take_report(self) -> Report | None:
        """None until we know anything. A success is given once, and is idle from then on."""
        if self.turn or (self._is_busy() if self.status else self._subagents):
            return Report(State.RUNNING)
        result = self._result
        if result and result.state is State.SUCCESS:
            self._result = Report(State.IDLE)
        return result

    def _is_busy(self) -> bool:
        return self.status is not None and (self.status.status == "busy" or self.status.awaited is not None)
