"""A decoder for hooks that cannot answer: it gives lights, and says what is being asked.

Such hooks miss much of what is done at the keyboard, so the transcript corrects them. A launcher reads
that and sends what it finds; with no launcher we read it here. What it says of the latest turn is
`ending` (a state, if the turn is over), `message`, and the time of that: `at` on the steady clock, and
`written` on the wall clock. `refusal` has the message and the time of a user's hook that may have ended the
turn.
"""

from collections.abc import Callable
from math import inf, nextafter
from typing import Any

from msgspec.structs import replace

from hooks.agent_process import AgentProcess
from hooks.decoding.clock import Clock
from hooks.decoding.payload import Moment
from hooks.decoding.transcripts import SEARCHED_TAIL, FollowedFile
from hooks.sessions.children import Children
from hooks.sessions.events import Asked, Busy, TurnEnded, TurnStarted
from hooks.sessions.feed import Observed
from hooks.sessions.hook_decoder import AgentsPayload, Call, HookDecoder, new_id
from hooks.sessions.session import Session
from scenes.messages import Describe
from scenes.model import BUSY, Prompt, Request, State
from scenes.rows import Row

ReadTranscript = Callable[[bytes, Clock], dict[str, Any]]

GOES_ON_WITHIN = 0.3  # seconds after its last hook, if the agent goes on by itself

_ENDINGS = (State.SUCCESS, State.ERROR, State.CANCELLED)


class TranscriptDecoder(HookDecoder[AgentsPayload]):
    has_file_feed = True
    hook_variable: str  # The agent sets it for its hooks, and for none of its other children.

    def __init__(self, session: Session, row: Row | None, read_transcript: ReadTranscript) -> None:
        super().__init__(session, row)
        self.transcript, self._read_transcript = FollowedFile(size=SEARCHED_TAIL), read_transcript
        self._row, self._children = row, Children()
        self._agent: AgentProcess | None = None
        self._is_busy = False  # with work that is no turn
        self._held_until: float | None = None  # A result waits, in case the turn goes on.
        self._believed_at: float | None = None  # the time of the last ending that we took from the transcript
        self._last_end: TurnEnded | None = None
        self._began: float | None = None  # when the latest turn did, on the steady clock
        # Until its next hook, a turn that an earlier daemon or a plugin has left is known only from the row.
        self._left_in = row.reported if row and row.reported in BUSY else None
        left = row.open_turn.record if row and row.open_turn else None
        self._left_since = left.began if left and left.prompt else None  # on the wall clock

    def hear(self, payload: AgentsPayload, call: Call) -> None:
        hook = payload.hook()
        assert hook
        self._agent = call.agent
        self.session.hear(Describe(cwd=hook.cwd or ""))
        if hook.moment is Moment.PROMPT:
            has_ended_unheard = self.session.turn and not self._can_read_transcript(call)
            self._end_turn(State.IDLE)
            if has_ended_unheard:  # Its record must not take in the next turn.
                self.publish()
            self._began, self._left_since = call.context.started, None
            self._children.of(call.agent)
            self.session.hear(TurnStarted())
        elif hook.moment is Moment.START:
            if not (self.session.turn or self.session.result):
                self.session.hear(TurnEnded(State.IDLE))
        elif self._left_in:
            self.session.hear(TurnStarted())
        self._left_in = None
        self._hear(payload, call)

    def look_again(self, agent: AgentProcess) -> None:
        has_launcher = self._row and self._row.lease  # It can be killed at any time.
        if not has_launcher and (tail := self.transcript.changed_tail(agent)):
            self.observe(Observed(self._read_transcript(tail, agent.system)))
        if self._held_until is not None:
            now = agent.system.now()
            if self._children.values_of(agent, self.hook_variable):
                self._held_until = inf
            elif now >= self._held_until:
                self._held_until = None
            else:  # A hook may have ended only this moment.
                self._held_until = min(self._held_until, now + GOES_ON_WITHIN)

    def files(self, agent: AgentProcess) -> list[str] | None:
        return [self.transcript.path] if self._held_until is None else None

    def publish(self) -> None:
        self.session.hear(Busy(self._is_busy or self._held_until is not None))
        super().publish()

    def conclude(self) -> None:
        """A headless agent may write its answer down only as it exits."""
        if self._agent and (tail := self.transcript.changed_tail(self._agent)):
            self.observe(Observed(self._read_transcript(tail, self._agent.system)))
        self._is_busy, self._held_until = False, None
        self.publish()

    def observe(self, observed: Observed) -> None:
        match observed.status:  # A transcript can lag, and still end with the turn before.
            case {"at": float(at), "written": float(written)} if 0 < written < (self._left_since or 0):
                self._began = nextafter(at, inf)
        self._observe(observed.status)
        match observed.status:
            case {"ending": ending, "message": str(message), "at": float(at)} if ending in _ENDINGS:
                if at != self._believed_at and self._believes(State(ending), at):
                    self._believed_at = at
                    self._end_turn(State(ending), message)
        match observed.status:
            case {"refusal": [str(message), float(at)]} if self.session.turn or self._left_in:
                if self._believes(State.ERROR, at):
                    self._end_turn(State.ERROR, message)
        if self._left_in is State.RUNNING:  # A dialog that we cannot find again keeps the light that it had.
            self._left_in = None
            self.session.hear(TurnStarted())

    def _hear(self, payload: AgentsPayload, call: Call) -> None:
        """It must reply to the call."""
        raise NotImplementedError

    def _observe(self, status: dict[str, Any]) -> None:
        """For whatever else its transcript says."""

    @staticmethod
    def _can_read_transcript(call: Call) -> bool:
        return call.agent.is_here or bool(call.context.lease)

    def _join_turn(self) -> None:
        """For a hook that comes in mid-turn. Once we know of a turn's end, only a prompt begins another."""
        if self.session.result is None:
            self.session.hear(TurnStarted())

    def _believes(self, ending: State, at: float) -> bool:
        if self._left_in:
            return at >= (self._began or -inf)
        if ending is State.SUCCESS:  # A hook reports success, and a transcript can look like it in mid-turn.
            return False
        return at >= self._began if self._began else bool(self.session.turn or self.session.requests)

    def _end_turn(self, state: State, message: str = "") -> None:
        self._left_in = self._held_until = None
        # A failure or an interruption is read again as its agent exits, with a time that may differ a little.
        last = self._last_end
        repeated = last.id if last and last.state is state is not State.SUCCESS else None
        self._last_end = TurnEnded(state, message, self.session.turn or repeated or new_id())
        self.session.hear(self._last_end)

    def _succeed(self, call: Call, message: str = "") -> None:
        """A user's hook that runs beside ours, or the agent itself, may yet set the turn going again."""
        self._end_turn(State.SUCCESS, message)
        if call.agent.process:  # Otherwise nothing would look again.
            self._held_until = inf

    def _show(self, request: Request) -> None:
        self.session.hear(Asked(replace(request, keyboard_only=True, prompt=Prompt.SHOWN)))
