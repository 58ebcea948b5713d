"""A conversation's title, running calls, context, plan, mode and quota, from its hooks and its files."""

from hooks.codex.hooked import transcript
from hooks.codex.hooked.payload import CodexPayload
from hooks.codex.hooked.requests import PATCH_TOOL, SHELL_TOOL
from hooks.decoding.transcripts import Files, FollowedFile
from hooks.sessions.events import ContextUsed, WorkEnded, WorkStarted
from hooks.sessions.hook_decoder import ToolCall
from hooks.sessions.session import Session
from hooks.sessions.work import call_in_words, plan_in, share_of
from scenes.messages import Title


class Details:
    def __init__(self, session: Session) -> None:
        self._session, self._thread = session, ""
        # Only each agent's latest call is kept, since one that fails or is refused has no hook at its end.
        self._calls: dict[str | None, tuple[str, ToolCall]] = {}
        self._transcript, self._index = FollowedFile(), FollowedFile(size=transcript.INDEX_TAIL)

    def hear(self, payload: CodexPayload) -> None:
        event, agent_id, tool = payload.hook_event_name, payload.agent_id, payload.tool_name
        if event == "PreToolUse":
            words = (
                "Editing files"
                if tool == PATCH_TOOL
                else call_in_words(tool, payload.tool_input, tool == SHELL_TOOL)
            )
            self.forget_call_of(agent_id)
            self._calls[agent_id] = payload.tool_use_id or words, payload.tool_call()
            self._session.hear(WorkStarted(payload.tool_use_id or words, words, outlasts_turn=bool(agent_id)))
        elif event == "PostToolUse":
            self.finish(payload.tool_call())
        if agent_id is not None:
            return
        if (event, tool) == ("PostToolUse", "update_plan") and isinstance(payload.tool_input, dict):
            self._session.hear(*plan_in(payload.tool_input.get("plan"), "step"))
        self._thread, self._transcript.path = (
            payload.session_id,
            payload.transcript_path or self._transcript.path,
        )
        self._index.path = transcript.in_home(self._transcript.path, transcript.INDEX)

    def finish(self, tool_call: ToolCall) -> None:
        if tool_call in self._calls.get(tool_call.subagent, ()):
            self.forget_call_of(tool_call.subagent)

    def forget_call_of(self, agent_id: str | None) -> None:
        if call := self._calls.pop(agent_id, None):
            self._session.hear(WorkEnded(call[0]))

    def files(self) -> list[str]:
        return [self._transcript.path, self._index.path]

    def look_again(self, files: Files) -> None:
        """`/rename` fires no hook. Codex names a chat by itself too, so its first name is no title."""
        if given := transcript.names_in(self._index.changed_tail(files) or b"", self._thread)[1:]:
            self._session.hear(Title(given[-1]))
        tail = self._transcript.changed_tail(files) or b""
        if share := share_of(*transcript.usage_in(tail)):
            self._session.hear(ContextUsed(share))
        self._session.hear(*transcript.facts_of(transcript.settings_in(tail)))
