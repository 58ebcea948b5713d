"""`cuelight claude`: hooks and a mod for this run only, through a plugin."""

import json
import os

from hooks.claude.plugin import plugins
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
    if flag := next((flag for flag in ("--bare", "--safe-mode") if has_option(arguments, flag)), None):
        launch.remark(f"the row stays idle, because {flag} turns hooks off")
    try:
        arguments = [*(f"--plugin-dir={launch.plugin(files)}" for files in plugins(launch)), *arguments]
        if launch.mcp_server:  # Otherwise a question to the user would need their approval first.
            arguments.insert(0, f"--allowedTools={OUR_TOOLS}")
    except OSError as error:
        launch.remark(f"running without hooks: {error}")
    # A background job inherits flags but not variables. Any --settings of the user's wins, since it is later.
    if variables := _variables_for_tools(launch):
        arguments = [f"--settings={json.dumps({'env': variables})}", *arguments]
    row = launch.take_row()
    if launch.title:
        variables["CLAUDE_CODE_DISABLE_TERMINAL_TITLE"] = "1"
    claude = launch.start(arguments, row.environment | variables)
    return row.follow(claude, lambda lease: _forward_status(lease, claude.pid))


def _variables_for_tools(launch: Launch) -> dict[str, str]:
    variables = {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"} if launch.wants_plans else {}
    if (server := launch.mcp_server) and server.timeout > BACKGROUNDED_AFTER:
        name = "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"
        variables[name] = os.environ.get(name, str(server.timeout * 1000))
    return variables


async def _forward_status(lease: RowHolder, started_pid: int) -> None:
    from hooks.claude.process.forward import forward_status

    await forward_status(lease, started_pid)
