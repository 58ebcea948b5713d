"""When the turns of Codex and its subagents start and end, from its hooks and its transcripts.

The Stop hook does not mean that a turn is over, because another Stop hook may continue it. An API error
fires no hook at all. The transcript records the real end, so we go by that wherever we can read it.
"""

import re
from dataclasses import dataclass

from hooks.agent_process import AgentProcess
from hooks.codex import turn_news
from hooks.codex.hooked import transcript
from hooks.codex.hooked.payload import CodexPayload
from hooks.codex.hooked.plan import Plan
from hooks.decoding.transcripts import TAIL, Files, FollowedFile
from hooks.sessions.events import TurnEnded, TurnStarted, WorkEnded, WorkStarted
from hooks.sessions.session import Session
from scenes.messages import Prompted
from scenes.model import State

_WORK = ("UserPromptSubmit", "PreToolUse", "PermissionRequest")
_SPAWNED = re.compile(rb"agent_id\W+([\w-]+)")


@dataclass
class _OpenTurn:
    id: str
    transcript: FollowedFile
    is_recorded: bool = False  # We have seen its start in the transcript, so we will see its end.
    end: TurnEnded | None = None  # from its Stop hook
    earlier_end: TurnEnded | None = None  # of the one before, while we cannot tell if this is a goal's next


class Turns:
    def __init__(self, session: Session) -> None:
        self._session, self.plan = session, Plan(session)
        self._is_over = False  # for the main agent's turn
        self._subagents: set[str] = set()  # those that we have heard of, whether or not they still work
        self._turns: dict[str | None, _OpenTurn] = {}  # by subagent; None is the main agent
        self._last_turn: _OpenTurn | None = None  # of the main agent

    def hear(self, payload: CodexPayload, agent: AgentProcess) -> None:
        event, agent_id, said = (
            payload.hook_event_name,
            payload.agent_id,
            payload.last_assistant_message or "",
        )
        turn = self._turns.get(agent_id)
        if event == "Stop" or (event == "SubagentStop" and agent_id):
            end = TurnEnded(State.SUCCESS, said, None if payload.stop_hook_active else payload.turn_id)
            path = payload.transcript_path or ""
            if turn and turn.is_recorded:
                turn.end = end
                turn.transcript.read_again()
            else:
                self.end(agent_id, end, path, agent.read_tail(path, TAIL) if path else b"")
        elif event == "Interrupt":
            self.end(agent_id, TurnEnded(State.CANCELLED, said, payload.turn_id))
        elif event == "SessionStart" and agent_id is None and payload.source != "compact":
            self._session.hear(TurnEnded(State.IDLE))
            if payload.transcript_path and payload.source in ("startup", "clear"):
                self._last_turn = _OpenTurn("", FollowedFile(payload.transcript_path))  # for a goal's turn
        elif event in _WORK:
            is_prompt = event == "UserPromptSubmit" and agent_id is None
            if is_prompt and turn:
                self._end_before(payload, turn, agent)
            self._work(payload)
            if is_prompt:
                is_read = bool(agent.process and payload.transcript_path)  # It has failures and lines.
                self._session.hear(Prompted(turn_news.prompt(payload.prompt), tells_calls=is_read))
        elif event == "PostToolUse":
            if agent_id is None and not self._is_over:
                self._start(None)
            # A subagent's own first hook can come after its parent's Stop.
            spawned = payload.tool_name == "spawn_agent" and _SPAWNED.search(payload.tool_response)
            if spawned and spawned[1].decode() not in self._subagents:
                self._start(spawned[1].decode())

    def read_transcripts(self, files: Files) -> list[str | None]:
        """Returns the agents whose turns have begun or ended."""
        changed: list[str | None] = []
        last = None if None in self._turns else self._last_turn
        started = transcript.last_start(last.transcript.changed_tail(files) or b"") if last else None
        if last and started and started != last.id:  # Work such as /compact fires no hook of ours.
            self._turns[None] = _OpenTurn(started, FollowedFile(last.transcript.path))
            self._start(None)
            self._session.hear(Prompted())
            changed.append(None)
        for agent_id, turn in list(self._turns.items()):
            if (tail := turn.transcript.changed_tail(files)) is None:
                continue
            turn.is_recorded = turn.is_recorded or transcript.last_start(tail) == turn.id
            # The id is missing if the file has gone, or if its last record is longer than we read.
            end = transcript.end_in(tail, turn.id) if turn.id.encode() in tail else turn.end
            newest = transcript.last_start(tail) if agent_id is None and turn.is_recorded else None
            if newest and newest != turn.id:  # A goal starts one turn after another, with no prompt.
                turn.earlier_end = transcript.end_in(tail, turn.id)
                turn.id, turn.end, end = newest, None, transcript.end_in(tail, newest)
            if end:
                self.end(agent_id, end, turn.transcript.path, tail)
                changed.append(agent_id)
        return changed

    def files(self) -> list[str]:
        return [turn.transcript.path for turn in (self._last_turn, *self._turns.values()) if turn]

    def conclude(self) -> None:
        """Nothing can continue a turn any more, so its Stop hook has the last word."""
        if (turn := self._turns.get(None)) and turn.end:
            self.end(None, turn.end)

    def hear_of_plan(self, turn_id: str, text: str) -> None:
        """From a launcher on another machine, a moment after that turn has ended."""
        if None not in self._turns and self._last_turn and self._last_turn.id == turn_id:
            self.plan.propose(turn_id, text, "")

    def is_open(self, turn_id: str) -> bool:
        return None in self._turns and self._turns[None].id == turn_id

    def _end_before(self, prompt: CodexPayload, turn: _OpenTurn, files: Files) -> None:
        """A queued prompt starts its turn before our next look at the transcript."""
        end = turn.earlier_end
        if turn.id != prompt.turn_id:
            end = transcript.end_in(files.read_tail(turn.transcript.path, TAIL), turn.id) or turn.end
        if end:
            self.end(None, end)
            self._session.publish()

    def _work(self, payload: CodexPayload) -> None:
        agent_id = payload.agent_id
        turn = self._turns.get(agent_id)
        if turn and turn.id == payload.turn_id:
            turn.end = turn.earlier_end = None
        elif payload.turn_id and payload.transcript_path:
            self._turns[agent_id] = _OpenTurn(payload.turn_id, FollowedFile(payload.transcript_path))
        self._start(agent_id)
        if payload.hook_event_name == "UserPromptSubmit" and not agent_id:
            # A subagent that we cannot follow may have failed. If it works on, it will be heard again.
            self._turns = {key: each for key, each in self._turns.items() if key is None or each.is_recorded}
            self._session.hear(*map(WorkEnded, self._subagents - self._turns.keys()))
            self._subagents &= self._turns.keys()

    def _start(self, agent_id: str | None) -> None:
        if agent_id:
            self._subagents.add(agent_id)
            self._session.hear(WorkStarted(agent_id, is_subagent=True))
        else:
            self._is_over = False
            self._session.hear(TurnStarted())
            self.plan.settle()

    def end(self, agent_id: str | None, end: TurnEnded, path: str = "", tail: bytes = b"") -> None:
        """The path and the tail are those of its transcript."""
        turn = self._turns.pop(agent_id, None)
        if agent_id:
            self._subagents.add(agent_id)
            self._session.hear(WorkEnded(agent_id))
        else:
            self._is_over, self._last_turn = True, turn
            if end.state is State.SUCCESS and end.id and (plan := transcript.plan_in(tail, end.id)):
                self.plan.propose(end.id, plan, path)
                end = end._replace(message=turn_news.result(plan, end.message))
            self._session.hear(end)
            if turn:
                turn.transcript.read_again()  # The next turn may have started in it already.
