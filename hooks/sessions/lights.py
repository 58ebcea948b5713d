"""A session for hooks that cannot answer: it gives lights, and says what is being asked.

Such hooks miss much of what is done at the keyboard, so the transcript corrects them. A launcher reads
that and sends what it finds; with no launcher we read it here. What it says of the latest turn is
`ending` (a state, if the turn is over), `message`, and `at`, the time of that.
"""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from hooks.decoding.payload import Payload
from hooks.decoding.transcripts import TAIL
from hooks.routing.agent_process import AgentProcess
from hooks.sessions.conversation_state import ConversationState
from hooks.sessions.feed import Observed
from hooks.sessions.hook_session import Call, HookSession, Say
from scenes.messages import Describe, End, Report
from scenes.model import BUSY, Prompt, Request, State
from scenes.rows import Row

_ENDINGS = (State.SUCCESS, State.ERROR, State.CANCELLED)


class LightsSession(HookSession):
    has_file_feed = True

    def __init__(self, say: Say, row: Row | None, read_transcript: Callable[[bytes], dict[str, Any]]) -> None:
        super().__init__(say)
        self._state = ConversationState(self._say)
        self._read_transcript = read_transcript
        self._stamp: object = None  # of the transcript, when we last read it
        self._has_launcher = bool(row and row.lease)
        self._began: float | None = None  # when the latest turn did, on the steady clock
        # Until its next hook, a turn that an earlier daemon or a plugin has left is known only from the row.
        self._left_in = row.reported if row and row.reported in BUSY else None

    def hear(self, payload: Payload, call: Call) -> None:
        if payload.hook_event_name == "SessionEnd":
            call.reply()
            self._say(End())
            return
        self._say(Describe(cwd=payload.cwd or ""))
        if payload.hook_event_name == "UserPromptSubmit":
            self._finish(Report(State.IDLE))  # any turn that has ended unheard
            self._began = call.context.started
            self._state.begin()
        elif payload.hook_event_name == "SessionStart":
            self._state.result = self._state.result or Report(State.IDLE)
        elif self._left_in:
            self._state.begin()
        self._left_in = None
        self._hear(payload, call)
        self._publish()

    def look_again(self, agent: AgentProcess) -> None:
        if self.transcript and not self._has_launcher:
            before, self._stamp = self._stamp, agent.stamp_of(self.transcript)
            if self._stamp != before and (tail := agent.read_tail(self.transcript, TAIL)):
                self.observe(Observed(self._read_transcript(tail)))

    def observe(self, observed: Observed) -> None:
        self._observe(observed.status)
        match observed.status:
            case {"ending": ending, "message": str(message), "at": float(at)} if ending in _ENDINGS:
                if self._believes(State(ending), at):
                    self._finish(Report(State(ending), message))
        if self._left_in is State.RUNNING:  # a dialog that we cannot find again keeps the light that it had
            self._left_in = None
            self._state.begin()
        if not self._left_in:
            self._publish()

    def release(self) -> None:
        self._state.withdraw(*self._state.requests)

    def _hear(self, payload: Payload, call: Call) -> None:
        """It must reply to the call."""
        raise NotImplementedError

    def _observe(self, status: dict[str, Any]) -> None:
        """For whatever else its transcript says."""

    def _join_turn(self) -> None:
        """For a hook that comes in mid-turn. Once we know of a turn's end, only a prompt begins another."""
        if self._state.result is None:
            self._state.begin()

    def _believes(self, ending: State, at: float) -> bool:
        if self._left_in:
            return True
        if ending is State.SUCCESS:  # a hook says so, and the transcript can look like it in mid-turn
            return False
        return at >= self._began if self._began else bool(self._state.turn or self._state.requests)

    def _finish(self, result: Report) -> None:
        self._left_in = None
        self._state.end(result)

    def _show(self, request: Request) -> None:
        self._state.ask(replace(request, keyboard_only=True, prompt=Prompt.SHOWN))

    def _publish(self) -> None:
        self._state.publish()
