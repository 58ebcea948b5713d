"""The end of Codex's transcript, where hooks can see a command's extra permissions, and who reviews it.

It is no documented interface, so anything unexpected reads as no calls at all.
"""

import re
from contextlib import suppress

import msgspec
from msgspec import Struct

from hooks.valid_text import with_valid_text

TAIL = 128 << 10  # bytes; this is read on the daemon's loop


class ModelCall(Struct, frozen=True):
    """A tool call as the model wrote it, or the record of its result."""

    type: str
    call_id: str
    name: str = ""
    arguments: str = ""  # JSON, for a direct call
    input: str = ""  # JavaScript, for a script that calls tools


class _Line(Struct):
    payload: ModelCall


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
