"""The end of Codex's transcript: a command's extra permissions, who reviews it, how a turn ended, and usage.

It is no documented interface, so anything unexpected reads as no record at all.
"""

import re
from typing import Any

from msgspec import Struct

from hooks.codex.adapter import REFUSED
from hooks.decoding.json_data import convert_or_none, first_text
from hooks.decoding.transcripts import last_record, records_with
from hooks.sessions.events import TurnEnded
from scenes.model import State

INDEX, INDEX_TAIL = "session_index.jsonl", 32 << 10  # in Codex's home, with a line for each name given


class ModelCall(Struct, frozen=True):
    """A tool call as the model wrote it, or the record of its result."""

    type: str
    call_id: str
    name: str = ""
    arguments: str = ""  # JSON, for a direct call
    input: str = ""  # JavaScript, for a script that calls tools


def read(tail: bytes, _: object) -> dict[str, Any]:
    """What a launcher forwards of the latest turn, because no hook says it."""
    turn = last_start(tail) or first_text(_last(tail, b"task_complete"), "turn_id")
    end = end_in(tail, turn)
    error = end.message if end and end.state is State.ERROR else None
    return {"turn": turn, "error": error, "reviewer": reviewer_in(tail)}


def last_start(tail: bytes) -> str | None:
    """The id of the turn that has started last."""
    return first_text(_last(tail, b"task_started"), "turn_id") or None


def end_in(tail: bytes, turn_id: str) -> TurnEnded | None:
    if (record := _last(tail, b"task_complete")).get("turn_id") == turn_id:
        if isinstance(error := record.get("error"), dict):
            return TurnEnded(State.ERROR, first_text(error, "message"))
        said = first_text(record, "last_agent_message")
        if not said and last_start(tail) == turn_id != _last(tail, b"item_completed").get("turn_id"):
            return TurnEnded(State.CANCELLED, REFUSED)
        return TurnEnded(State.SUCCESS, said)
    return TurnEnded(State.CANCELLED) if _last(tail, b"turn_aborted").get("turn_id") == turn_id else None


def usage_in(tail: bytes) -> tuple[Any, Any]:
    """The tokens of the last response, and how many the model has room for."""
    match _last(tail, b"token_count"):
        case {"info": {"last_token_usage": {"total_tokens": used}, **info}}:
            return used, info.get("model_context_window")
    return None, None


def names_in(index: bytes, thread_id: str) -> list[str]:
    """Oldest first."""
    names = []
    for record in records_with(index, thread_id.encode()):
        match record:
            case {"id": found, "thread_name": str(name)} if found == thread_id:
                names.append(name)
    return names


def reviewer_in(tail: bytes) -> str | None:
    """Each turn starts by recording it. Inside a message's text the quotes would be escaped."""
    found = re.findall(rb'"approvals_reviewer":"(\w+)"', tail)
    return found[-1].decode() if found else None


def unfinished_calls(tail: bytes) -> tuple[ModelCall, ...]:
    calls: dict[str, ModelCall] = {}
    for record in records_with(tail, b'"call_id"'):
        call = convert_or_none(record.get("payload"), ModelCall) if isinstance(record, dict) else None
        if call and call.type.endswith("_call"):
            calls[call.call_id] = call
        elif call and call.type.endswith("_call_output"):
            calls.pop(call.call_id, None)
    return tuple(calls.values())


def _last(tail: bytes, kind: bytes) -> dict[str, Any]:
    payload = last_record(tail, b'"payload":{"type":"%s"' % kind).fields.get("payload")
    return payload if isinstance(payload, dict) else {}
