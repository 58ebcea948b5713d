"""A Codex conversation's title, running calls, subagents, context and plan, on each path that tells them.

Codex names a chat by itself after its first prompt, and announces that as it does `/rename`. So a chat's
first name counts as a title only if it comes before any turn.
"""

import posixpath
from collections.abc import Iterable

from hooks.codex import transcript
from hooks.codex.requests import PATCH_TOOL
from hooks.codex.server import dialect
from hooks.decoding.payload import Payload
from hooks.routing.agent_process import AgentProcess
from hooks.sessions.hook_session import ToolCall
from hooks.sessions.standing import LOOKS_AFTER_A_HOOK, Told, call_in_words, progress_of, share_of, steps_in
from scenes.messages import Standing, Title, Work
from scenes.words.commands import LONGEST_UNWRAPPED

PLAN_TOOL = "update_plan"
EDITING = "Editing files"


class ThreadStanding:
    """For one thread of an app-server."""

    def __init__(self, name: str | None) -> None:
        self.calls: dict[str, str] = {}
        self.context: float | None = None
        self.told = Told()
        self._is_named = bool(name)

    def title_after(self, name: str | None, has_had_a_turn: bool) -> Title:
        is_automatic, self._is_named = has_had_a_turn and not self._is_named, bool(name)
        return Title("" if is_automatic else name or "")

    def begin(self, item: dialect.Item) -> None:
        if words := _in_words(item):
            self.calls[item.id] = words

    def note_usage(self, usage: dialect.Usage) -> None:
        self.context = share_of(usage.last.total_tokens, usage.model_context_window)


def work_of(root: ThreadStanding, busy_subagents: Iterable[ThreadStanding]) -> Work:
    """Only each thread's latest call, since an earlier command may have been left in the background."""
    others = list(busy_subagents)
    calls = dict(next(reversed(each.calls.items())) for each in (root, *others) if each.calls)
    return Work(calls, len(others), root.context)


def _in_words(item: dialect.Item) -> str:
    match item.type:
        case "commandExecution":
            return str(item.command)[:LONGEST_UNWRAPPED]
        case "fileChange":
            return EDITING
        case "mcpToolCall":
            return f"mcp__{item.server}__{item.tool}"
    return {"webSearch": "Searching the web", "contextCompaction": "Compacting"}.get(item.type, "")


class HookStanding:
    """For a conversation that is seen through its hooks."""

    def __init__(self) -> None:
        self._told = Told()
        # Only each agent's latest, since a call that fails or is refused has no hook at its end.
        self._calls: dict[str | None, tuple[str, ToolCall, str]] = {}
        self._title: Title | None = None
        self._context: float | None = None
        self._session, self._transcript, self._looks_left = "", "", 0

    def hear(self, payload: Payload, tool_call: ToolCall) -> None:
        event, agent_id, tool = payload.hook_event_name, payload.agent_id, payload.tool_name
        if event == "PreToolUse":
            words = EDITING if tool == PATCH_TOOL else call_in_words(tool, payload.tool_input)
            self._calls[agent_id] = payload.tool_use_id or words, tool_call, words
        elif event == "PostToolUse":
            self.finish(tool_call)
        if agent_id is not None:
            return
        if event in ("SessionStart", "UserPromptSubmit"):
            self._told = Told()  # the row may have shown another conversation meanwhile
        if (event, tool) == ("PostToolUse", PLAN_TOOL) and isinstance(payload.tool_input, dict):
            steps = steps_in(payload.tool_input.get("plan"), "step")
            self._told.new_progress = None if steps is None else progress_of(steps)
        self._session, self._looks_left = payload.session_id, LOOKS_AFTER_A_HOOK
        self._transcript = payload.transcript_path or self._transcript

    def finish(self, tool_call: ToolCall) -> None:
        self._calls = {key: each for key, each in self._calls.items() if each[1] != tool_call}

    def forget_calls_of(self, agent_id: str | None) -> None:
        self._calls.pop(agent_id, None)

    def look_again(self, agent: AgentProcess) -> None:
        home, is_in_home, _ = self._transcript.rpartition("/sessions/")
        if is_in_home:  # `/rename` fires no hook
            index = agent.read_tail(posixpath.join(home, transcript.INDEX), transcript.INDEX_TAIL)
            names = transcript.names_in(index, self._session)
            self._title = Title(names[-1]) if names[1:] else self._title
        if self._looks_left and self._transcript:
            self._looks_left -= 1
            tail = agent.read_tail(self._transcript, transcript.TAIL)
            self._context = share_of(*transcript.usage_in(tail)) or self._context

    def take_news(self, subagents: int) -> list[Standing]:
        work = Work({key: words for key, _, words in self._calls.values()}, subagents, self._context)
        return self._told.changes(self._title, work)
