"""The payload of Codex's `notify` program."""

import msgspec
from msgspec import Struct

from hooks.abridge import abridged
from scenes.model import Name

# Nothing else in the payload marks the hidden thread that names a conversation.
_NAMING_PROMPT = "Generate a concise, single-line task title"


class Notice(Struct, rename="kebab"):
    type: str
    thread_id: Name | None = None
    cwd: str | None = None
    input_messages: list[str] | None = None
    last_assistant_message: str | None = None

    @property
    def ends_a_users_turn(self) -> bool:
        first_prompt = (self.input_messages or [""])[0]
        return self.type == "agent-turn-complete" and not first_prompt.startswith(_NAMING_PROMPT)


def read_notice(data: bytes) -> Notice:
    notice = msgspec.json.decode(data, type=Notice)
    notice.input_messages = (notice.input_messages or [])[:1]  # it lists every prompt so far
    return abridged(notice)
