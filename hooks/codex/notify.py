"""The payload of Codex's `notify` program."""

import msgspec
from msgspec import Struct

from hooks.decoding.abridge import abridged
from hooks.decoding.payload import Hearsay
from hooks.decoding.valid_text import with_valid_text
from scenes.messages import Report
from scenes.model import Name, State

# Nothing else in the payload marks the hidden thread that names a conversation.
_NAMING_PROMPT = "Generate a concise, single-line task title"


class _Notification(Struct, rename="kebab"):
    type: str
    thread_id: Name | None = None
    cwd: str | None = None
    input_messages: list[str] | None = None
    last_assistant_message: str | None = None


def read_notification(data: bytes) -> Hearsay | None:
    """None unless it ends a turn of the user's."""
    heard = msgspec.json.decode(with_valid_text(data), type=_Notification)
    first_prompt = (heard.input_messages or [""])[0]
    if heard.type != "agent-turn-complete" or first_prompt.startswith(_NAMING_PROMPT):
        return None
    session_id = heard.thread_id or (heard.cwd or "notify")[-256:]
    report = Report(State.SUCCESS, heard.last_assistant_message or "")
    return abridged(Hearsay(session_id, heard.cwd or "", report))
