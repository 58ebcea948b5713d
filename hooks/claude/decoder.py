"""Claude Code's hooks, mod and status file, joined into one account of a conversation."""

import posixpath
from collections.abc import Sequence

from hooks.agent_process import AgentProcess
from hooks.claude.adapter import ADAPTER
from hooks.claude.cues import Cues
from hooks.claude.dialogs.modes import Modes
from hooks.claude.dialogs.queue import Dialogs
from hooks.claude.dialogs.tools import ClaudeContext
from hooks.claude.outcomes import outcome_of
from hooks.claude.payload import BESIDE_TURNS, ClaudePayload
from hooks.claude.process.agent import ClaudeProcess, as_claude
from hooks.claude.process.status import status_in
from hooks.claude.stop import Stopper
from hooks.claude.turns.background import Background
from hooks.claude.turns.details import Details
from hooks.claude.turns.missed import MissedCalls
from hooks.claude.turns.open_calls import OpenCalls
from hooks.claude.turns.turn import Turns
from hooks.launch.command_line import has_option
from hooks.requests.project import Project
from hooks.requests.timeouts import Audience
from hooks.sessions.events import Offered, TurnEnded
from hooks.sessions.feed import Observed
from hooks.sessions.hook_decoder import Call, HookDecoder, real_paths_for
from hooks.sessions.session import Session
from scenes.messages import Answer, Describe, Order, Report, Stalled, Stop, TurnOrder
from scenes.model import Ending, State
from scenes.rows import Row

_TERMINAL, _PRINT_MODE = "cli", "sdk-cli"
_FOR_PROGRAMS = ("--input-format", "--output-format")  # The SDK gives these, and no -p.


def audience(attended: str, entrypoint: str, is_job: bool, arguments: Sequence[str] = ()) -> Audience:
    """Whether a run has dialogs, from CLAUDE_CODE_SESSION_ATTENDED and CLAUDE_CODE_ENTRYPOINT.

    The first is set afresh by each process. The second is inherited, except that print mode never keeps
    the terminal's. A background job is unattended, but its dialog waits for whoever attaches.
    """
    if entrypoint == _TERMINAL and (attended != "0" or is_job):
        return Audience.A_PERSON
    # A script that an editor's agent runs inherits the editor's entrypoint, and passes for attended.
    if has_option(list(arguments), *ADAPTER.headless_words, *_FOR_PROGRAMS):
        return Audience.NOBODY
    if attended == "1":
        # It may be under an editor on another machine, where we can see neither its arguments nor its status.
        return Audience.A_PERSON if entrypoint == _PRINT_MODE else Audience.UNKNOWN
    return Audience.NOBODY if attended == "0" or entrypoint.startswith("sdk-") else Audience.UNKNOWN


def _end_shown_by(row: Row | None) -> TurnEnded:
    """Told again, it leaves the row as an earlier daemon has left it."""
    if row and row.reported in (State.ERROR, State.CANCELLED):
        return TurnEnded(row.reported, id=row.turn.record.name if row.turn else None)
    return TurnEnded(State.IDLE)


class ClaudeDecoder(HookDecoder[ClaudePayload]):
    has_file_feed = True

    def __init__(self, session: Session, row: Row | None) -> None:
        super().__init__(session, row)
        self._calls = OpenCalls(session)
        self._missed = MissedCalls(session, self._calls)
        self._details = Details(session, self._missed)
        self._turns = Turns(session, self._calls, self._turn_ended)
        self._dialogs = Dialogs(session, self._calls, self._hook_gone)
        self._stopper = Stopper(session, self._turns, self._calls, self._dialogs, self.publish)
        self.requests = self._dialogs.requests
        self._agent: ClaudeProcess | None = None
        self._may_have_ended = bool(row and row.may_have_ended)  # An earlier daemon has left it in mid-turn.
        self._missed_end: Report | None = None  # that turn's, until we have looked for its answer
        self._project = self._directory = ""
        self._cues, self._modes, self._background = Cues(session, self.publish), Modes(), Background(session)
        self._state_order: tuple[object, int] = (None, 0)  # which load of the mod told it, and its count
        self._row = row

    def audience(self, call: Call) -> Audience:
        """Nothing says whether a host has a person behind it. But it is asked at the same time as our hook,
        so one that answers by itself is not kept waiting, and the status says for how long its prompt is up.
        """
        variable, agent = call.context.variable, as_claude(call.agent)
        attended, entrypoint = variable("CLAUDE_CODE_SESSION_ATTENDED"), variable("CLAUDE_CODE_ENTRYPOINT")
        if agent.is_hosted and self._turns.status:
            return Audience.A_PERSON
        if agent.is_hosted:
            return Audience.UNKNOWN if attended == "1" else Audience.NOBODY
        return audience(attended, entrypoint, bool(agent.job), agent.arguments())

    def hear(self, payload: ClaudePayload, call: Call) -> None:
        event, is_main, started = payload.hook_event_name, payload.agent_id is None, call.context.started
        agent = self._agent = as_claude(call.agent)
        # A job's id is the start of its first session's id. That session may open in mid-turn.
        if event == "SessionStart" and agent.job and payload.session_id.startswith(agent.job):
            call.reply()
            return
        if event in BESIDE_TURNS:
            self._hear_beside_turns(payload, call)
            return
        if is_main:
            self._directory = payload.cwd or self._directory
            self._project = self._project or self._directory
            self._modes.hear(payload, agent)
        if self._stopper.takes(payload, call):
            return
        if event not in ("PermissionRequest", "TurnListener"):
            call.reply()
        self.session.hear(Describe(cwd=(payload.cwd or "") if is_main else ""))
        if is_main:
            self._turns.begin_queued(payload, started)
        self._details.hear(payload, agent)
        self._missed.hear(payload)
        if event.startswith("PostToolUse") and not self._calls.was_interrupted(payload.tool_use_id):
            self._record(payload)
        self._calls.hear(payload, started)
        if event in ("PostToolBatch", "Stop") or (event == "SubagentStop" and not is_main):
            self._forget_calls_of(payload.agent_id)
        if is_main:
            self._turns.hear(payload, started)
        self._background.hear(payload, started)
        self._dialogs.hear(payload, started)
        self._stopper.hear_mod(payload, call)
        if event == "PermissionRequest":
            project = Project(self._directory, real_paths_for(call), others=(self._project,))
            self._dialogs.ask(payload, call, ClaudeContext(project, self._modes.chosen))
        self._stopper.pursue(agent)
        self._settle_earlier_turn()

    def look_again(self, agent: AgentProcess) -> None:
        self._agent = as_claude(agent)  # A new daemon may have heard no hook yet.
        self._details.look_again(self._agent, self._turns.status)
        self._turns.note_continuation(self._details.continued_at)
        self._find_missed_answer(self._agent)
        self._dialogs.look_again(self._agent)

    def files(self, agent: AgentProcess) -> list[str] | None:
        if self._dialogs.has_doubts:
            return None
        return [as_claude(agent).status_file, self._details.transcript.path]

    def has_news(self) -> bool:
        return self.is_stirred or self._cues.is_out_of_date(self._agent)

    def observe(self, observed: Observed) -> None:
        status = status_in(observed)
        self._turns.observe(status)
        self._dialogs.observe(status)
        if status:
            self._details.observe(status)
            self._background.observe(status)
        self._settle_earlier_turn()

    def publish(self) -> None:
        self._cues.offer(self._agent, self._turns.status)
        self.session.hear(
            self._dialogs.waiting(),
            self._modes.current,
            Offered(Stop, self._stop if self._stopper.is_possible() else None),
        )
        super().publish()

    def conclude(self) -> None:
        """A script's Claude Code leaves while its status still says that it is busy."""
        self._turns.observe(None)
        self._record_interrupted()
        self._cues.release()
        self.publish()

    def obey(self, order: Order) -> None:
        if not isinstance(order, Answer) or order.ending is Ending.CHOSEN:
            self._look_before_acting()
        super().obey(order)
        self._dialogs.note_handed_back()

    def release(self) -> None:
        super().release()
        self._dialogs.release()
        self._stopper.dismiss_listener()
        self._cues.release()

    def _hear_beside_turns(self, payload: ClaudePayload, call: Call) -> None:
        load, order = self._state_order
        if (state := payload.state) and (payload.source != load or payload.order > order):
            self._state_order, self._cues.mod = (payload.source, payload.order), state
            self._modes.hear(payload, call.agent)
            self.session.hear(state.quota(), state.stall() if self.session.turn else Stalled())
        self._cues.hear(payload, call)
        is_idle = state and not (payload.turn_id or self.session.turn or self._may_have_ended)
        if is_idle and not self.session.result:
            self.session.hear(_end_shown_by(self._row))  # A new daemon has nothing else to offer a cue with.

    def _record(self, call: ClaudePayload) -> None:
        real_path = self._agent.path_for_record if self._agent else posixpath.normpath
        project = Project(self._directory, real_path, others=(self._project,))
        asked = self._calls.was_asked(call.tool_use_id, self._missed.was_asked(call))
        self.session.hear(*outcome_of(call, asked, project, self._stopper.has_ended_commands))

    def _record_interrupted(self) -> None:
        for start in self._calls.interrupt(self._missed.running()):
            self._record(start)

    def _stop(self, order: TurnOrder) -> None:
        self._stopper.stop(order)
        self._stopper.pursue(self._agent)

    def _look_before_acting(self) -> None:
        """The hook outlives a keyboard Yes, and would take an answer that Claude Code then ignores."""
        observed, status = self._agent and self._agent.status(), self._turns.status
        if self._agent and observed and status and observed.session == status.session_id:
            self.observe(observed)
            self._dialogs.look_again(self._agent)
            self.publish()

    def _settle_earlier_turn(self) -> None:
        """If the first that we hear shows no work, then that turn has ended while there was no daemon."""
        may_have_ended, self._may_have_ended = self._may_have_ended, False
        is_at_work = (
            self.requests.open or self._dialogs.unknown or (self._turns.status and self._turns.status.is_busy)
        )
        if may_have_ended and not (self.session.turn or self.session.result or is_at_work):
            self.session.hear(TurnEnded(State.IDLE))
            self._missed_end = self.session.result

    def _find_missed_answer(self, agent: ClaudeProcess) -> None:
        """A launcher may have told us of that end before we knew where the transcript is."""
        if self._missed_end and (status := self._turns.status):
            is_the_last, self._missed_end = self._missed_end is self.session.result, None
            if is_the_last and (answer := agent.last_answer(status.session_id)):
                self.session.hear(TurnEnded(State.IDLE, answer, f"missed-{status.since}"))

    def _turn_ended(self, state: State) -> None:
        self._dialogs.unknown = None
        self._stopper.turn_ended(state)
        self._record_interrupted()
        self._forget_calls_of(None)

    def _hook_gone(self, ends_turn: bool) -> None:
        if ends_turn:
            self._turns.end(State.CANCELLED)
        self.publish()

    def _forget_calls_of(self, agent_id: str | None) -> None:
        if agent_id is None:
            self._missed.forget()
        self._calls.forget(agent_id)
        self.requests.withdraw_all_of(agent_id)
