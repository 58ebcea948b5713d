"""One dialog of Claude Code, and what its status file says about it.

Dialogs that are open together form a queue, of which the terminal shows only the front. The status keeps
its time while one approval follows another, and gets a new one between an approval and a question.
"""

from dataclasses import dataclass

from hooks.claude.dialog_proof import DIALOG_LAG
from hooks.claude.requests import QUESTION_TOOL
from hooks.claude.status import Status
from hooks.sessions.hook_session import Asked, ToolCall
from scenes.model import Prompt, Request, State


@dataclass(eq=False)
class Dialog(Asked):
    started: float
    tool_use_id: str | None
    seen_with: Status | None = None  # the first status that was seen while it was open
    queued: Request | None = None  # its request, until we know that it has come to the front

    @property
    def is_open(self) -> bool:
        """In front or behind. A background subagent's dialog opens only when its hook has returned."""
        return self.prompt is Prompt.SHOWN or self.call is None

    @property
    def is_question(self) -> bool:
        return self.tool_call.tool_name == QUESTION_TOOL

    def is_for(self, call_id: str | None, tool_call: ToolCall) -> bool:
        return self.tool_use_id == call_id if self.tool_use_id else self.tool_call == tool_call

    def note(self, status: Status) -> None:
        """Remembers a status that can be about this dialog."""
        is_of_its_kind = self.is_question == (status.awaited is State.WAITING_FOR_REPLY)
        if is_of_its_kind and not self.queued and status.since > self.started - DIALOG_LAG:
            self.seen_with = self.seen_with or status

    def has_closed(self, status: Status) -> bool:
        if self.seen_with:
            return status.status_updated_at != self.seen_with.status_updated_at
        return self.prompt is Prompt.SHOWN and not status.is_waiting and status.since > self.started
