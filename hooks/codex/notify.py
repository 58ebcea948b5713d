"""What Codex gives its `notify` program, as the payload of a hook of our own."""

from typing import Any

import msgspec

from hooks.decoding.json_data import decode_or_none, first_text

NOTIFIED = "Notified"
# Nothing else in a notification marks the hidden thread that names a conversation.
_NAMING_PROMPT = "Generate a concise, single-line task title"


def payload_for(notification: bytes) -> bytes | None:
    """None unless it ends a turn of the user's."""
    match heard := decode_or_none(notification, dict[str, Any]) or {}:
        case {"input-messages": [str(first_prompt), *_]} if first_prompt.startswith(_NAMING_PROMPT):
            return None
    cwd, said = first_text(heard, "cwd"), first_text(heard, "last-assistant-message")
    session_id = first_text(heard, "thread-id") or (cwd or "notify")[-256:]
    prompts = heard.get("input-messages")  # all that the chat has had
    payload = {
        "hook_event_name": NOTIFIED,
        "session_id": session_id,
        "turn_id": first_text(heard, "turn-id")[-256:],
        "cwd": cwd,
        "prompt": prompts[-1] if isinstance(prompts, list) and prompts else None,
        "last_assistant_message": said,
    }
    return msgspec.json.encode(payload) if heard.get("type") == "agent-turn-complete" else None
