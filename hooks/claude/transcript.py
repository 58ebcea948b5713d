"""The end of Claude Code's transcript, which names the calls that began before this daemon did.

It is no documented interface, so anything unexpected reads as no calls at all.
"""

from contextlib import suppress

import msgspec

from hooks.payload import Payload
from hooks.valid_text import with_valid_text

TAIL = 128 << 10  # bytes; this is read on the daemon's loop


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
