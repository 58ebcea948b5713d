"""Gemini's record of a conversation, which has what its hooks lack: No, Esc, an error's text, and usage."""

import re
from typing import Any

from hooks.decoding.clock import Clock
from hooks.decoding.transcripts import Record, last_record
from hooks.sessions.work import call_in_words, share_of
from scenes.model import LONGEST_SUMMARY, State
from scenes.turns.result import within_limit

SHELL_TOOL, SUBAGENT_TOOL = "run_shell_command", "invoke_agent"
WINDOW = 1 << 20  # tokens, for each model that is called Gemini; nothing that it writes says so

_PROMPT = b'"type":"user","content":[{"text"'
_ENDINGS = {
    State.CANCELLED: b'"type":"info","content":"Request cancelled',
    State.ERROR: b'"type":"error","content":"[API Error',
    State.SUCCESS: b'"type":"gemini","content":"',
}
# The same words follow a hook that sets a finished turn going again.
_REFUSALS = (
    b'"type":"warning","content":"Agent execution blocked',
    b'"type":"info","content":"Agent execution stopped',
)
_AFTER_COMPRESSING = (b'"type":"info","content":""', b'"type":"error","content":"Failed to compress')
_USAGE = re.compile(rb'"tokens":\{[^{}]*"total":(\d{1,12})\},"model":"gemini')


def read(tail: bytes, clock: Clock) -> dict[str, Any]:
    """Beside the turn's ending, it gives `context`, when it last `compressed`, and a lone open `call`."""
    usage = _USAGE.match(tail, max(0, tail.rfind(b'"tokens":{')))
    found: dict[str, Any] = {"context": share_of(int(usage[1]), WINDOW) if usage else None}
    turn = tail[tail.rfind(_PROMPT) + 1 :]
    if (record := _last_of(turn, _REFUSALS)).fields:
        found["refusal"] = [_text(record), _time(record, clock)]
    if (record := _last_of(turn, _AFTER_COMPRESSING)).fields:
        found["compressed"] = _time(record, clock)
    match last_record(turn, b'"toolCalls":[').fields.get("toolCalls"):
        case [{"status": "scheduled", "name": str(tool), "args": arguments}] if tool != SUBAGENT_TOOL:
            found["call"] = [tool, in_words(tool, arguments)[:LONGEST_SUMMARY]]
    # After a failure it still writes up the calls that were under way, so the order says nothing.
    for ending, mark in _ENDINGS.items():
        record = last_record(turn, mark)
        if record.fields and "toolCalls" not in record.fields:
            message = "" if ending is State.CANCELLED else within_limit(str(record.fields.get("content")))
            times = {"at": _time(record, clock), "written": record.wall_time("timestamp")}
            return found | {"ending": ending, "message": message} | times
    return found


def in_words(tool: str, arguments: Any) -> str:
    match arguments:
        case {"questions": [{"question": str(question)}, *_]}:
            return question
    return call_in_words(tool, arguments, tool == SHELL_TOOL)


def _last_of(tail: bytes, marks: tuple[bytes, ...]) -> Record:
    return last_record(tail, max(marks, key=tail.rfind))


def _text(record: Record) -> str:
    return str(record.fields.get("content"))[:LONGEST_SUMMARY]


def _time(record: Record, clock: Clock) -> float:
    return clock.steady_time(record.wall_time("timestamp"))
