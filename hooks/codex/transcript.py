"""The end of Codex's transcript: a command's extra permissions, who reviews it, how a turn ended, and usage.

It is no documented interface, so anything unexpected reads as no record at all.
"""

import re
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from hooks.decoding.valid_text import with_valid_text
from scenes.messages import Report
from scenes.model import State

TAIL = 128 << 10  # bytes; this is read on the daemon's loop
INDEX, INDEX_TAIL = "session_index.jsonl", 32 << 10  # in Codex's home, with a line for each name given


class ModelCall(Struct, frozen=True):
    """A tool call as the model wrote it, or the record of its result."""

    type: str
    call_id: str
    name: str = ""
    arguments: str = ""  # JSON, for a direct call
    input: str = ""  # JavaScript, for a script that calls tools


class _Line(Struct):
    payload: ModelCall


class _Failure(Struct):
    message: str = ""


class _TurnRecord(Struct):
    turn_id: str
    last_agent_message: str | None = None
    error: _Failure | None = None


class _TurnLine(Struct):
    payload: _TurnRecord


def last_start(tail: bytes) -> str | None:
    """The id of the turn that has started last."""
    record = _last_record(tail, b"task_started")
    return record.turn_id if record else None


def result_in(tail: bytes, turn_id: str) -> Report | None:
    if (record := _last_record(tail, b"task_complete")) and record.turn_id == turn_id:
        if record.error:
            return Report(State.ERROR, record.error.message)
        return Report(State.SUCCESS, record.last_agent_message or "")
    record = _last_record(tail, b"turn_aborted")
    return Report(State.CANCELLED) if record and record.turn_id == turn_id else None


def _last_record(tail: bytes, kind: bytes) -> _TurnRecord | None:
    with suppress(msgspec.DecodeError, RecursionError):  # it may be half written
        return msgspec.json.decode(_last_line(tail, kind), type=_TurnLine).payload
    return None


def _last_line(tail: bytes, kind: bytes) -> bytes:
    before, found, after = tail.rpartition(b'"payload":{"type":"%s"' % kind)
    return with_valid_text(before.rpartition(b"\n")[2] + found + after.partition(b"\n")[0]) if found else b""


def usage_in(tail: bytes) -> tuple[Any, Any]:
    """The tokens of the last response, and how many the model has room for."""
    with suppress(msgspec.DecodeError, RecursionError):
        match msgspec.json.decode(_last_line(tail, b"token_count")):
            case {"payload": {"info": {"last_token_usage": {"total_tokens": used}, **info}}}:
                return used, info.get("model_context_window")
    return None, None


def names_in(index: bytes, thread_id: str) -> list[str]:
    """Oldest first."""
    names, wanted = [], thread_id.encode()
    for line in index.splitlines() if wanted in index else ():
        with suppress(msgspec.DecodeError, RecursionError):
            match wanted in line and msgspec.json.decode(with_valid_text(line)):
                case {"id": found, "thread_name": str(name)} if found == thread_id:
                    names.append(name)
    return names


def reviewer_in(tail: bytes) -> str | None:
    """Each turn starts by recording it. Inside a message's text the quotes would be escaped."""
    found = re.findall(rb'"approvals_reviewer":"(\w+)"', tail)
    return found[-1].decode() if found else None


def unfinished_calls(tail: bytes) -> tuple[ModelCall, ...]:
    calls: dict[str, ModelCall] = {}
    for line in tail.splitlines():
        if b'"call_id"' not in line:
            continue
        with suppress(msgspec.DecodeError, ValueError, RecursionError):  # the first line may be cut
            call = msgspec.json.decode(with_valid_text(line), type=_Line).payload
            if call.type.endswith("_call"):
                calls[call.call_id] = call
            elif call.type.endswith("_call_output"):
                calls.pop(call.call_id, None)
    return tuple(calls.values())
