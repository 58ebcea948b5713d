"""Copilot's hooks, for a conversation where our extension does not run."""

import re
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from hooks.copilot import transcript
from hooks.decoding.payload import Payload, read_payload
from hooks.sessions.hook_session import Call, Say
from hooks.sessions.lights import LightsSession
from hooks.sessions.standing import first_text
from scenes.messages import Report
from scenes.model import MAX_STEPS, Request, State
from scenes.rows import Row

_NOTIFIED = "notified"  # the id of a dialog that only a hook has told of
_DIALOGS = ("permission_prompt", "elicitation_dialog")


class _Recorded(Struct):
    calls: dict[str, str]
    dialogs: list[tuple[str, str, str, bool]]
    subagents: Annotated[int, Meta(ge=0, le=MAX_STEPS)]


def read_hook(data: bytes) -> Payload | None:
    """A subagent's hooks have a session of their own, and the transcript tells all that we need of it."""
    if b'"session_id"' not in data:  # as in a notification
        data = re.sub(rb'"sessionId"', b'"session_id"', data, count=1)
    payload = read_payload(data)
    return None if payload.agent_id else payload


class CopilotLights(LightsSession):
    def __init__(self, say: Say, row: Row | None) -> None:
        super().__init__(say, row, transcript.read)
        self._recorded: set[str] | None = None  # the ids of the transcript's dialogs, once it has been read

    def _hear(self, payload: Payload, call: Call) -> None:
        call.reply()
        if not self.transcript:
            home = call.agent.variable("COPILOT_HOME") or f"{call.context.variable('HOME')}/.copilot"
            self.transcript = str(transcript.path(Path(home), payload.session_id))
        if payload.hook_event_name == "Stop":
            self._finish(Report(State.SUCCESS))
        elif self._recorded is not None:
            pass  # the transcript knows how a dialog was answered, and whether it went on after an error
        elif payload.notification_type in _DIALOGS:
            self._join_turn()
            is_question = payload.notification_type != "permission_prompt"
            self._show(Request(_NOTIFIED, payload.message or "A dialog", question=is_question))
        elif isinstance(payload.error, dict):
            self._finish(Report(State.ERROR, first_text(payload.error, "message")))

    def _observe(self, status: dict[str, Any]) -> None:
        try:
            recorded = msgspec.convert(status, _Recorded)
        except msgspec.ValidationError:
            return
        before, self._recorded = self._recorded or set(), {dialog[0] for dialog in recorded.dialogs}
        self._state.withdraw(_NOTIFIED, *(before - self._recorded))
        self._state.calls, self._state.subagents = recorded.calls, recorded.subagents
        if self._left_in:  # the transcript says whether it still waits
            self._left_in = State.RUNNING
        for request_id, summary, kind, is_question in recorded.dialogs:
            self._show(Request(request_id, summary, question=is_question, kind=kind))

    def _finish(self, result: Report) -> None:
        self._state.withdraw(_NOTIFIED)
        super()._finish(result)
