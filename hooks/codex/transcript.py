"""The end of Codex's transcript, the only place where hooks can see a command's extra permissions.

It is no documented interface, so anything unexpected reads as no calls at all.
"""

import os
import stat
from contextlib import suppress

import msgspec
from msgspec import Struct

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


def unfinished_calls(path: str) -> tuple[ModelCall, ...]:
    """Only for a path from a process of this machine."""
    calls: dict[str, ModelCall] = {}
    for line in _tail(path).splitlines():
        if b'"call_id"' not in line:
            continue
        with suppress(msgspec.DecodeError, ValueError, RecursionError):  # the first line may be cut
            call = msgspec.json.decode(line, type=_Line).payload
            if call.type.endswith("_call"):
                calls[call.call_id] = call
            elif call.type.endswith("_call_output"):
                calls.pop(call.call_id, None)
    return tuple(calls.values())


def _tail(path: str) -> bytes:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # opening a pipe would otherwise wait
        try:
            facts = os.fstat(descriptor)
            if not stat.S_ISREG(facts.st_mode):
                return b""
            return os.pread(descriptor, TAIL, max(0, facts.st_size - TAIL))
        finally:
            os.close(descriptor)
    except (OSError, ValueError):
        return b""
