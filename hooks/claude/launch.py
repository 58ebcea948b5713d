"""`cuelight claude`: hooks and a mod for this run only, through a plugin."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from hooks.claude.adapter import ADAPTER
from hooks.claude.plugin import plugins
from hooks.claude.policy import MANAGED, forbids_plugin_flags
from hooks.errors import AgentError
from hooks.launch.command_line import has_option, is_conversation
from hooks.launch.interface import Launch, RowHolder

# These hold no conversation. Some of them are taken for a prompt unless they are the very first word.
TOOLS = {
    *("accept-program", "attach", "auth", "auto-mode", "daemon", "doctor", "gateway", "import", "install"),
    *("kill", "logs", "mcp", "plugin", "plugins", "purge", "respawn", "rm", "setup-token", "stop"),
    *("remote-control", "ultrareview", "update", "upgrade"),
}
OUR_TOOLS = "mcp__plugin_cuelight_pad"
BACKGROUNDED_AFTER = 120  # seconds, after which Claude Code goes on without an MCP call's result


def launch(launch: Launch, arguments: list[str]) -> int:
    if not is_conversation(arguments, TOOLS):
        return launch.start(arguments).wait()
    flags, obstacle = [], ""
    if forbids_plugin_flags():
        if _has_installed_hooks(launch):  # They give it a row of its own.
            return launch.start(arguments).wait()
        obstacle = "its managed settings refuse our plugin; try `cuelight install claude`"
    else:
        try:
            flags = _plugin_flags(launch)
        except OSError as error:
            obstacle = f"our plugin could not be written: {error}"
            launch.remark(f"running without hooks: {error}")
    # A background job inherits flags but not variables. Any --settings of the user's wins, since it is later.
    if variables := _variables_for_tools(launch):
        flags.insert(0, f"--settings={json.dumps({'env': variables})}")
    row = launch.take_row()
    if launch.title:
        variables["CLAUDE_CODE_DISABLE_TERMINAL_TITLE"] = "1"
    claude = launch.start(flags + arguments, row.environment | variables)
    return row.follow(claude, lambda lease: _forward_status(lease, claude.pid, arguments, obstacle))


def _plugin_flags(launch: Launch) -> list[str]:
    flags = [f"--plugin-dir={launch.plugin(files)}" for files in plugins(launch)]
    # Otherwise a question to the user would need their approval first.
    return [f"--allowedTools={OUR_TOOLS}", *flags] if launch.mcp_server else flags


def _has_installed_hooks(launch: Launch) -> bool:
    from hooks.claude.install import files
    from hooks.install.installation import working_installation

    return working_installation(files(launch.socket)) is not None


def _variables_for_tools(launch: Launch) -> dict[str, str]:
    variables = {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"} if launch.wants_plans else {}
    if (server := launch.mcp_server) and server.timeout > BACKGROUNDED_AFTER:
        name = "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"
        variables[name] = os.environ.get(name, str(server.timeout * 1000))
    return variables


async def _forward_status(lease: RowHolder, started_pid: int, arguments: list[str], obstacle: str) -> None:
    from hooks.claude.process.forward import forward_status

    has_dialogs = os.isatty(0) and not has_option(arguments, *ADAPTER.headless_words)
    silence = obstacle or why_no_hook_runs(arguments)
    await forward_status(lease, started_pid, silence, has_dialogs, _why_hooks_are_off)


def why_no_hook_runs(arguments: list[str]) -> str:
    """The row says this until one does. The list of sessions has none to run, so it gets no reason."""
    if flag := next((flag for flag in ("--bare", "--safe-mode") if has_option(arguments, flag)), None):
        return f"{flag} turns its hooks off"
    if any(re.search(r'"disableAllHooks"\s*:\s*true', word) for word in arguments):
        return "--settings turns its hooks off"
    otherwise = "" if arguments[:1] == ["agents"] else "it is starting, or a setting has turned its hooks off"
    return _why_hooks_are_off() or otherwise


def _why_hooks_are_off() -> str:
    from hooks.claude.doctor import switch_against_hooks

    with suppress(AgentError, OSError):
        if switch := switch_against_hooks(Path.cwd(), MANAGED, set()):
            return f"its hooks are off, because {switch}"
    return ""
