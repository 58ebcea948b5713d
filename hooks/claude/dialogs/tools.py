"""Claude Code's own tools in words. Each case lists the arguments that it has accounted for."""

from typing import Any, NamedTuple

from hooks.claude.dialogs import modes
from hooks.claude.payload import ClaudePayload
from hooks.requests import cautions, wording
from hooks.requests.project import Project
from hooks.requests.wording import Wording, known_tool, written_file
from scenes.model import RequestKind

PLAN_TOOL = "ExitPlanMode"
KINDS = {
    RequestKind.READ: ("Read", "Glob", "Grep", "LSP"),
    RequestKind.EDIT: ("Edit", "Write", "NotebookEdit"),
    RequestKind.SHELL: ("Bash", "PowerShell", "Monitor"),
    RequestKind.NETWORK: ("WebFetch", "WebSearch", "SandboxNetworkAccess"),
    RequestKind.PLAN: (PLAN_TOOL,),
}

# Approving one of these grants more than the call itself, and the request does not say how much.
_OPEN_ENDED = {
    "Skill": "May allow other tools",
    "Workflow": "Starts agents with their own permissions",
    "SandboxNetworkAccess": "May open the network for the whole session",
}
_SHELL_OPTIONS = ("description", "timeout", "timeout_ms", "run_in_background", "dangerouslyDisableSandbox")


class ClaudeContext(NamedTuple):
    """What earlier events have told us. A directory that is not known is empty."""

    project: Project  # Its directory is where the main agent is now, and the others where it started.
    mode: str = modes.MANUAL  # the one that follows a plan


def tool_call(payload: ClaudePayload, context: ClaudeContext) -> Wording:
    tool, cwd = payload.tool_name, payload.cwd or ""
    around_caller = context.project._replace(directory=cwd, others=context.project.folders)
    if payload.input_is_lost or (payload.input_is_cut and tool == PLAN_TOOL):  # A plan is sent back whole.
        return wording.unread(tool)
    match tool, payload.tool_input:
        case "Bash" | "PowerShell" | "Monitor", {"command": str(command), **rest}:
            return _where_it_runs(_command(tool, command, rest), cwd, context.project)
        case "Edit", {"file_path": str(path), "old_string": str(old), "new_string": str(new), **rest}:
            before = "Every match in " if rest.get("replace_all") else ""
            change = f"{wording.marked('-', old)}\n{wording.marked('+', new)}"
            return written_file(before, path, change, around_caller).with_arguments(rest, "replace_all")
        case "Write", {"file_path": str(path), "content": str(content), **rest}:
            return written_file("", path, wording.marked("+", content), around_caller).with_arguments(rest)
        case "NotebookEdit", {"notebook_path": str(path), "new_source": str(source), **rest}:
            before = f"{rest.get('edit_mode') or 'replace'} a cell in "
            words = written_file(before, path, wording.marked("+", source), around_caller)
            return words.with_arguments(rest, "cell_id", "cell_type", "edit_mode")
        case "Read", {"file_path": str(path), **rest}:
            return known_tool(around_caller.shown(path), rest, "offset", "limit", "pages", "allow_large")
        case "WebFetch", {"url": str(url), **rest}:
            return known_tool(url, rest, "prompt", "offset")
        case "WebSearch", {"query": str(query), **rest}:
            return known_tool(f"search for {query}", rest, "allowed_domains", "blocked_domains")
        case "ExitPlanMode", _:
            return _plan(payload, context.mode)
    words = _other_tool(tool, payload.tool_input, around_caller)
    # Claude Code ignores a hook's approval of such a tool. Its empty list is the only sign of one.
    if tool.startswith("mcp__") and payload.permission_suggestions == []:
        return wording.left_to_keyboard("Its server wants the keyboard", words.subject)
    return words


def _command(tool: str, command: str, rest: dict[Any, Any]) -> Wording:
    words = wording.shell_command(command, rest)
    if tool == "Monitor" or rest.get("run_in_background"):
        words = words._replace(subject=f"In the background: {command}")
    unsandboxed = cautions.LEAVES_SANDBOX if rest.get("dangerouslyDisableSandbox") else None
    return words.cautioned(unsandboxed, cautions.unknown_arguments(rest, _SHELL_OPTIONS))


def _plan(payload: ClaudePayload, mode: str) -> Wording:
    rest = dict(payload.tool_input) if isinstance(payload.tool_input, dict) else {}
    plan = str(rest.pop("plan", None) or "")
    subject = f"Plan: {plan.strip()}" if plan else "Leave plan mode"
    if payload.agent_id is not None:
        return wording.left_to_keyboard("A subagent's plan may change the mode", subject)
    follows = f"Then {modes.NAMES[mode]} mode"
    if mode != modes.MANUAL:
        subject = f"{follows}: {subject}"
    words = Wording(subject, wording.sections(f"{follows}.", plan, wording.fields(rest)))
    return words.cautioned(cautions.unknown_arguments(rest, ["planFilePath"]))


def _other_tool(tool: str, arguments: Any, project: Project) -> Wording:
    words = wording.any_tool(tool, arguments, project)
    match tool, arguments:
        case _ if tool in _OPEN_ENDED:
            return wording.left_to_keyboard(_OPEN_ENDED[tool], words.subject)
        case "Agent", {"isolation": "remote"}:
            return words.cautioned(cautions.other_host("another machine"))
        case "EnterWorktree", {"path": str(path)}:
            return words.cautioned(None if project.is_own(path) else f"In {cautions.shortened(path)}")
        case "ExitWorktree", {"action": "remove"}:
            return words.cautioned("Deletes the worktree")
    return words


def _where_it_runs(words: Wording, cwd: str, project: Project) -> Wording:
    """A subagent can have a directory of its own, such as a worktree."""
    if not project.directory or cwd in project.others:
        project = project._replace(directory=cwd, others=project.folders)
    return words.run_in(cwd, project)
