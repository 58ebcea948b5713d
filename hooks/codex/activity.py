"""Whether Codex is working, and how its last turn ended, from its hooks and its transcripts.

The Stop hook does not mean that a turn is over, because another Stop hook may continue it. An API error
fires no hook at all. The transcript records the real end, so we go by that wherever we can read it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from hooks.codex import requests, transcript
from hooks.decoding.payload import Payload
from scenes.messages import Report
from scenes.model import State

_WORK = ("UserPromptSubmit", "PreToolUse", "PermissionRequest")
_SPAWNED = re.compile(rb"agent_id\W+([\w-]+)")


@dataclass
class _OpenTurn:
    id: str
    transcript: str
    is_recorded: bool = False  # we have seen its start in the transcript, so we will see its end
    result: Report | None = None  # from its Stop hook


class Activity:
    def __init__(self) -> None:
        self._state: Report | None = None  # the main agent's own, until it has been shown
        self._turn_over = False
        self._question = ""  # an asynchronous one, which leaves the turn running
        self._subagents: dict[str, bool] = {}  # whether each is working
        self._turns: dict[str | None, _OpenTurn] = {}  # by subagent; None is the main agent
        self._last_turn: _OpenTurn | None = None  # of the main agent

    @property
    def subagents(self) -> int:
        return sum(self._subagents.values())

    def hear(self, payload: Payload) -> None:
        event, agent_id = payload.hook_event_name, payload.agent_id
        turn = self._turns.get(agent_id)
        if event == "Stop" or (event == "SubagentStop" and agent_id):
            result = Report(State.SUCCESS, payload.last_assistant_message or "")
            if turn and turn.is_recorded:
                turn.result = result
            else:
                self._end_turn(agent_id, result)
        elif event == "Interrupt":
            self._end_turn(agent_id, Report(State.CANCELLED, payload.last_assistant_message or ""))
        elif event == "SessionStart" and agent_id is None and payload.source != "compact":
            self._state = Report(State.IDLE)
        elif event in _WORK:
            self._work(payload)
        elif event == "PostToolUse":
            if agent_id is None and not self._turn_over:
                self._state = Report(State.RUNNING)
            if payload.tool_name == "spawn_agent" and (spawned := _SPAWNED.search(payload.tool_response)):
                # Its own first hook can come after its parent's Stop.
                self._subagents.setdefault(spawned[1].decode(errors="replace"), True)

    def read_transcripts(self, read_tail: Callable[[str, int], bytes]) -> list[str | None]:
        """Returns the agents whose turns have begun or ended."""
        changed: list[str | None] = []
        last = None if None in self._turns else self._last_turn
        started = transcript.last_start(read_tail(last.transcript, transcript.TAIL)) if last else None
        if last and started and started != last.id:  # work such as /compact fires no hook of ours
            self._turns[None] = _OpenTurn(started, last.transcript)
            self._turn_over, self._state = False, Report(State.RUNNING)
            changed.append(None)
        for agent_id, turn in list(self._turns.items()):
            tail = read_tail(turn.transcript, transcript.TAIL)
            turn.is_recorded = turn.is_recorded or transcript.last_start(tail) == turn.id
            result = transcript.result_in(tail, turn.id)
            if turn.id.encode() not in tail:  # the file has gone, or its last record is longer than we read
                result = turn.result
            if result:
                self._end_turn(agent_id, result)
                changed.append(agent_id)
        return changed

    def take_report(self, has_requests: bool) -> Report | None:
        """A result is given once."""
        if any(self._subagents.values()) or self._state == Report(State.RUNNING):
            self._state = self._state or Report(State.IDLE)
            # The board would take a row that waits for a reply to have a prompt in front of its requests.
            if self._question and not has_requests:
                return Report(State.WAITING_FOR_REPLY, self._question)
            return Report(State.RUNNING)
        result, self._state = self._state, None
        return result

    def _work(self, payload: Payload) -> None:
        event, agent_id = payload.hook_event_name, payload.agent_id
        turn = self._turns.get(agent_id)
        if turn and turn.id == payload.turn_id:
            turn.result = None
        elif payload.turn_id and payload.transcript_path:
            self._turns[agent_id] = _OpenTurn(payload.turn_id, payload.transcript_path)
        if agent_id:
            self._subagents[agent_id] = True
            return
        self._turn_over, self._state = False, Report(State.RUNNING)
        if event == "PreToolUse" and payload.tool_name == requests.ASYNC_QUESTION_TOOL:
            self._question = requests.question_text(payload)
        elif event == "UserPromptSubmit":
            self._question = ""
            # A subagent that we cannot follow may have failed. If it works on, it will be heard again.
            self._turns = {key: each for key, each in self._turns.items() if key is None or each.is_recorded}
            self._subagents = {key: True for key in self._turns if key}

    def _end_turn(self, agent_id: str | None, result: Report) -> None:
        turn = self._turns.pop(agent_id, None)
        if agent_id:
            self._subagents[agent_id] = False
        else:
            self._turn_over, self._state, self._question = True, result, ""
            self._last_turn = turn
