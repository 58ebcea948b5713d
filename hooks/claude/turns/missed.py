"""The tool calls that began before this daemon did, and whether a person was asked about them."""

from hooks.claude.payload import ClaudePayload
from hooks.claude.turns.open_calls import OpenCalls, work_started
from hooks.sessions.events import WorkEnded
from hooks.sessions.session import Session

# The first two ask so seldom that a wrong red mark is much less likely than a missing one.
_UNASKING_MODES = ("auto", "bypassPermissions", "dontAsk")


class MissedCalls:
    def __init__(self, session: Session, calls: OpenCalls) -> None:
        self._session, self._calls = session, calls
        self._starts: dict[str, ClaudePayload] = {}  # the main agent's that are unfinished, in their order
        self._dialogs: list[str] | None = None  # as the mod has last listed them
        self._mode: str | None = None

    def catch_up(self, starts: list[ClaudePayload]) -> None:
        self._starts = {each.tool_use_id or "": each for each in starts}
        self._session.hear(*map(work_started, starts))

    def hear(self, payload: ClaudePayload) -> None:
        self._mode = payload.permission_mode or self._mode
        self._dialogs = self._dialogs if payload.dialogs is None else payload.dialogs
        if payload.hook_event_name in ("PreToolUse", "PostToolUse", "PostToolUseFailure"):
            self._starts.pop(payload.tool_use_id or "", None)

    def was_asked(self, call: ClaudePayload) -> bool | None:
        """The mod does not see the dialog of a background subagent whose request the pad has answered."""
        if self._dialogs is not None and call.tool_use_id in self._dialogs:
            return True
        if self._dialogs is not None and call.agent_id is None:
            return False
        return False if self._mode in _UNASKING_MODES and not self._calls.has_had_nameless_dialog else None

    def running(self) -> list[ClaudePayload]:
        """Commands run one after another. One that has had a dialog may never have got past it."""
        first = list(self._starts.values())[:1]
        return [each for each in first if each.tool_name == "Bash" and self.was_asked(each) is False]

    def forget(self) -> None:
        starts, self._starts = self._starts, {}
        self._session.hear(*map(WorkEnded, starts))
