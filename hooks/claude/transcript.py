"""The end of Claude Code's transcript, with the calls that began before this daemon did, and the context.

It is no documented interface, so anything unexpected reads as no record at all.
"""

from contextlib import suppress

import msgspec

from hooks.decoding.payload import Payload
from hooks.decoding.valid_text import with_valid_text

TAIL = 128 << 10  # bytes; this is read on the daemon's loop
MOST_TRIES = 8

_INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def unfinished_calls(tail: bytes) -> list[Payload]:
    """Each as the hook that we have missed."""
    calls: dict[str, Payload] = {}
    for line in tail.splitlines():
        with suppress(msgspec.DecodeError, RecursionError):  # the first line may be cut
            match msgspec.json.decode(with_valid_text(line)):
                case {"message": {"content": list(blocks)}}:
                    for block in blocks:
                        match block:
                            case {"type": "tool_use", "id": str(call_id), "name": str(tool), "input": given}:
                                calls[call_id] = Payload(
                                    "PreToolUse", "", tool_name=tool, tool_input=given, tool_use_id=call_id
                                )
                            case {"type": "tool_result", "tool_use_id": str(call_id)}:
                                calls.pop(call_id, None)
    return list(calls.values())


def tokens_in_use(tail: bytes, otherwise: int | None) -> int | None:
    """As of the last response. After a compaction it is not known until the next."""
    _, has_compacted, rest = tail.rpartition(b'"subtype":"compact_boundary"')
    for _ in range(MOST_TRIES):
        before, found, after = rest.rpartition(b'"usage":{')
        if not found:
            break
        rest, _, start = before.rpartition(b"\n")
        with suppress(msgspec.DecodeError, RecursionError):  # it may be cut, or half written
            match msgspec.json.decode(with_valid_text(start + found + after.partition(b"\n")[0])):
                case {"type": "assistant", "isSidechain": False, "message": {"usage": dict(usage)}}:
                    if used := sum(usage[key] for key in _INPUTS if isinstance(usage.get(key), int)):
                        return int(used)
    return None if has_compacted else otherwise
