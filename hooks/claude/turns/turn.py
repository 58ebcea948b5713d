"""When a turn of Claude Code's main agent starts and ends.

The Stop hook does not mean that the work is over: subagents may run on, and another Stop hook may send the
main agent back to work. The status file knows, so a result is shown only once that is no longer busy.
Without the file, we go by the subagents that the Stop hook lists.
"""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

from hooks.claude.payload import ClaudePayload
from hooks.claude.process.status import Status
from hooks.claude.turns.open_calls import OpenCalls
from hooks.sessions.events import Busy, TurnEnded, TurnStarted
from hooks.sessions.session import Session
from scenes.messages import Prompted
from scenes.model import State

LAG = 0.25  # how far the status can be behind a hook
AHEAD = 1.0  # how far it can be ahead of the hook of that turn's prompt

_ONLY_IN_A_TURN = ("PreToolUse", "PermissionRequest", "Stop", "StopFailure")


@dataclass
class OpenTurn:
    started: float
    prompt_id: str | None = None  # None if we have missed its start
    end: TurnEnded | None = None  # from its Stop hook, while other Stop hooks may still continue it
    stopped: float = 0.0  # when that hook began
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


class Turns:
    def __init__(self, session: Session, calls: OpenCalls, on_end: Callable[[State], None]) -> None:
        self.open: OpenTurn | None = None
        self.status: Status | None = None
        self._heard_at = 0.0
        self._has_seen_an_end = False  # Until then, we may have joined in the middle of a turn.
        self._ahead: tuple[float, TurnEnded] | None = None  # a last hook's time and its turn's end
        self._cancelled: OpenTurn | None = None  # the last turn, if that is how it seems to have ended
        self._queued: Prompted | None = None  # a prompt that waits for the open turn to end
        self._resumes_itself = False  # Its next prompt is its own, at the end of a usage limit.
        self._session, self._calls, self._on_end = session, calls, on_end

    def begin_queued(self, payload: ClaudePayload, now: float) -> None:
        """A queued prompt starts its turn with no hook, and so soon that the status stays busy."""
        event, turn = payload.hook_event_name, self.open
        is_busy = bool(self.status and self.status.is_busy)
        if not self._queued or not (event in _ONLY_IN_A_TURN or (event == "TurnListener" and is_busy)):
            return
        if turn:
            if not turn.end or (payload.prompt_id and payload.prompt_id == turn.prompt_id):
                return
            self.end(turn.end.state, turn.end.message)
        if self._session.result and self._session.result.state is not State.IDLE:
            self._session.hear(Busy(False))  # Otherwise the board would take the two turns for one.
            self._session.publish()
        self._join(now).prompt_id = payload.prompt_id
        self._session.hear(Busy(is_busy))

    def hear(self, payload: ClaudePayload, now: float) -> None:
        event, said = payload.hook_event_name, payload.last_assistant_message or ""
        is_busy, self._heard_at = bool(self.status and self.status.is_busy), now
        if event == "SessionStart" and payload.source != "compact":
            self.end(State.IDLE)
        elif event == "Stop" and self.open and is_busy and not self._calls.subagents:
            self.open.end, self.open.stopped = TurnEnded(State.SUCCESS, said), now
        elif event == "Stop":
            self.end(State.SUCCESS, said)
        elif event == "StopFailure":
            # Claude Code does not wait for this hook, so the status may have said first that it is over.
            is_late = self._cancelled and self._cancelled.prompt_id == payload.prompt_id
            self.open = self.open or (self._cancelled if is_late else None)
            self.end(State.ERROR, said or str(payload.error or ""))
        elif event == "UserPromptSubmit":
            self._hear_prompt(payload, now)
        elif event == "Notification":
            self._resumes_itself |= payload.notification_type == "quota_auto_resume_fired"
        elif event == "PostToolBatch" and self._queued and self.open:
            self._queued = None  # The turn takes it up as its own.
        elif event == "TurnListener" and is_busy:
            self._join(now)
        elif event in ("PreToolUse", "PermissionRequest"):
            self._join(now).end = None
        elif event.startswith("PostTool") and not self._has_seen_an_end:
            self._join(now)

    def observe(self, status: Status | None) -> None:
        """None stands for a status that we do not understand."""
        self.status, turn, is_busy = status, self.open, bool(status and status.is_busy)
        self._session.hear(Busy(is_busy))
        if self._ahead and status and is_busy and not turn and status.since <= self._ahead[0] + LAG:
            self._session.hear(self._ahead[1])  # It is busy with that very turn, and not with later work.
        if status and status.is_at_rest and self._calls.subagents:
            self._calls.list_subagents(set())
        if turn and turn.end and not is_busy:
            self.end(turn.end.state, turn.end.message)
        elif turn and status and status.is_at_rest and max(status.since, status.until - LAG) > turn.started:
            self.end(State.CANCELLED)  # Esc fires no hook, and nor does a prompt that another hook refuses.
        elif status and status.status == "busy" and not self._has_seen_an_end:
            self._join(status.since)

    def note_continuation(self, at: float) -> None:
        """Another Stop hook has sent the agent back to work, so only a further Stop makes this a success."""
        if self.open and at > self.open.stopped:
            self.open.end = None

    def end(self, state: State, message: str = "") -> None:
        """A Stop ends its turn again at each call of a batch, and that is still one end."""
        turn = self.open or (self._cancelled if state is State.CANCELLED else None)
        self._cancelled = turn if state is State.CANCELLED else None
        ending = TurnEnded(state, message, turn.id if turn else None)
        is_busy = self.status and self.status.is_busy
        self._ahead = (self._heard_at, ending) if self.open and not is_busy else None
        self.open, self._has_seen_an_end = None, True
        if self.status is None and state in (State.ERROR, State.CANCELLED):
            self._calls.list_subagents(set())  # Nothing would say whether they have ended with the turn.
        self._session.hear(ending)
        self._on_end(state)

    def _hear_prompt(self, payload: ClaudePayload, now: float) -> None:
        is_own, self._resumes_itself = payload.is_own_prompt or self._resumes_itself, False
        prompted = Prompted("" if is_own else payload.prompt)
        if self._is_queued(payload, now):
            self._queued = self._queued if self._queued and self._queued.text else prompted
            return
        was_open = self.open is not None
        self.end(State.IDLE)
        if was_open:  # We have missed its end, but it is not a part of this one.
            self._session.publish()
        self._queued = prompted
        self._join(now).prompt_id = payload.prompt_id

    def _join(self, started: float) -> OpenTurn:
        self._session.hear(TurnStarted())
        if self._queued and not self.open:
            self._session.hear(self._queued)
            self._queued = None
        self.open = self.open or OpenTurn(started)
        return self.open

    def _is_queued(self, prompt: ClaudePayload, now: float) -> bool:
        """A prompt that is typed during a turn fires its hook at once, under the id of that turn's prompt."""
        turn, status = self.open, self.status
        if turn and turn.prompt_id:
            return turn.prompt_id == prompt.prompt_id
        return bool(turn and status and status.is_busy and status.since <= min(turn.started, now - AHEAD))
