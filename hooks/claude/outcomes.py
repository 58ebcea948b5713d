"""What a tool call of Claude Code adds to the record of its turn."""

import posixpath
from collections.abc import Iterator

from msgspec import Struct, field

from hooks.claude.dialogs.tools import KINDS, ClaudeContext, tool_call
from hooks.claude.payload import ClaudePayload
from hooks.decoding.json_data import decode_or_none, first_text
from hooks.requests.project import Project
from hooks.sessions.work import lines_in
from scenes.messages import Change, Changed, Ran
from scenes.model import RequestKind
from scenes.words.presenting import names_own_files

_SHELLS, _EDITORS = KINDS[RequestKind.SHELL], KINDS[RequestKind.EDIT]
# With the tools of MCP servers, only these can reach far. Most others would never ask.
_JUDGED = (*_SHELLS, *_EDITORS, "ExitWorktree")


class _Hunk(Struct):
    lines: list[str] = []


class _Edited(Struct):
    type: str = ""
    content: str = ""
    patch: list[_Hunk] = field(name="structuredPatch", default=[])
    old_source: str | None = None  # These two are a notebook's.
    new_source: str | None = None


def outcome_of(
    call: ClaudePayload, asked: bool | None, project: Project, is_stopped: bool
) -> Iterator[Ran | Changed]:
    """`call` is the hook that follows it, or for a command that was interrupted, the one before it."""
    tool, has_failed = call.tool_name, call.hook_event_name == "PostToolUseFailure"
    if not (tool in _JUDGED or tool.startswith("mcp__")) or (has_failed and tool not in _SHELLS):
        return
    path = first_text(call.arguments_by_name, "file_path", "notebook_path") if tool in _EDITORS else ""
    if _is_claudes_own(path, call):
        return
    if tool in _EDITORS:
        yield Changed((_change(path or call.tool_use_id or "", call),))
    words = tool_call(call, ClaudeContext(project))
    hold = bool(words.risks) or names_own_files(path)
    command = words.command or (tool if tool in _SHELLS else "")  # It may have been too large to read.
    if command or (hold and asked is False):
        summary = words.request("", tool, RequestKind.OTHER).summary if hold or tool not in _SHELLS else ""
        yield Ran(command, summary, has_failed and not (call.is_interrupt or is_stopped), asked, hold)


def _is_claudes_own(path: str, call: ClaudePayload) -> bool:
    """It keeps its plans, its memory and its scratch files outside the project, and never asks for them."""
    chats = posixpath.dirname(call.transcript_path or "")
    folders = [f"{chats}/memory", f"{chats}/../../plans"] if chats else []
    return bool(path) and any(
        posixpath.normpath(path).startswith(f"{posixpath.normpath(folder)}/")
        for folder in filter(None, [*folders, call.scratchpad_dir])
    )


def _change(path: str, call: ClaudePayload) -> Change:
    """A new file has no patch."""
    edited = decode_or_none(call.tool_response, _Edited) or _Edited()
    marks = [line[:1] for hunk in edited.patch for line in hunk.lines]
    new = edited.content if edited.type == "create" else edited.new_source
    return Change(path, marks.count("+") + lines_in(new), marks.count("-") + lines_in(edited.old_source))
