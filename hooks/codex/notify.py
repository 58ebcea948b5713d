"""What Codex gives its `notify` program, as the payload of a hook of our own."""

import msgspec
from msgspec import Struct

from hooks.decoding.json_data import decode_or_none

NOTIFIED = "Notified"
# Nothing else in a notification marks the hidden thread that names a conversation.
_NAMING_PROMPT = "Generate a concise, single-line task title"


class _Notification(Struct, rename="kebab"):
    type: str
    thread_id: str | None = None
    cwd: str | None = None
    input_messages: list[str] | None = None
    last_assistant_message: str | None = None


def payload_for(notification: bytes) -> bytes | None:
    """None unless it ends a turn of the user's."""
    heard = decode_or_none(notification, _Notification)
    if not heard or heard.type != "agent-turn-complete":
        return None
    if (heard.input_messages or [""])[0].startswith(_NAMING_PROMPT):
        return None
    session_id = heard.thread_id or (heard.cwd or "notify")[-256:]
    fields = {"cwd": heard.cwd, "last_assistant_message": heard.last_assistant_message}
    return msgspec.json.encode({"hook_event_name": NOTIFIED, "session_id": session_id} | fields)
