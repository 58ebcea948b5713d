"""Gemini's record of a conversation, which has what its hooks lack: No, Esc, an error's text, and usage."""

import re
from typing import Any

from hooks.decoding.clock import Clock
from hooks.decoding.transcripts import last_record
from hooks.sessions.work import share_of
from scenes.model import LONGEST_SUMMARY, State

WINDOW = 1 << 20  # tokens, for each model that is called Gemini; nothing that it writes says so

_PROMPT = b'"type":"user","content":[{"text"'
_ENDINGS = {
    State.CANCELLED: b'"type":"info","content":"Request cancelled',
    State.ERROR: b'"type":"error","content":"[API Error',
    State.SUCCESS: b'"type":"gemini","content":"',
}
_USAGE = re.compile(rb'"tokens":\{[^{}]*"total":(\d{1,12})\},"model":"gemini')


def read(tail: bytes, clock: Clock) -> dict[str, Any]:
    """Beside the turn's ending, it gives `context`."""
    usage = _USAGE.match(tail, max(0, tail.rfind(b'"tokens":{')))
    found: dict[str, Any] = {"context": share_of(int(usage[1]), WINDOW) if usage else None}
    turn = tail[tail.rfind(_PROMPT) + 1 :]
    # After a failure it still writes up the calls that were under way, so the order says nothing.
    for ending, mark in _ENDINGS.items():
        record = last_record(turn, mark)
        if record.fields and "toolCalls" not in record.fields:
            message = "" if ending is State.CANCELLED else str(record.fields.get("content"))
            at = clock.steady_time(record.wall_time("timestamp"))
            return found | {"ending": ending, "message": message[:LONGEST_SUMMARY], "at": at}
    return found
