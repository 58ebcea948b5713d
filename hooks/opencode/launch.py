"""`cuelight opencode`: our plugin for this run only, named in OpenCode's inline configuration."""

import json
import os
from typing import Any

from hooks.errors import AgentError
from hooks.install.checks import parse_settings
from hooks.launch.command_line import has_option, is_conversation
from hooks.launch.interface import Launch
from hooks.opencode.install import ASKS_FOR_LITTLE, plugin_text

CONFIG = "OPENCODE_CONFIG_CONTENT"
# These hold no conversation in this terminal's process.
TOOLS = {
    *("acp", "agent", "attach", "auth", "completion", "db", "debug", "export", "github", "import", "mcp"),
    *("models", "plug", "plugin", "providers", "serve", "session", "stats", "uninstall", "upgrade", "web"),
}


def launch(launch: Launch, arguments: list[str]) -> int:
    if not is_conversation(arguments, TOOLS):
        return launch.start(arguments).wait()
    variables = {"OPENCODE_DISABLE_TERMINAL_TITLE": "1"} if launch.title else {}
    try:
        if switch := switch_against_plugins(arguments):
            raise AgentError(f"{switch} turns plugins off")
        theirs = os.environb.get(CONFIG.encode(), b"").decode(errors="replace")  # It is UTF-8 in any locale.
        variables[CONFIG] = with_ours(theirs, _our_config(launch))
    except (AgentError, OSError) as error:
        launch.remark(f"the row stays idle, because {error}")
        row = launch.take_row()
        return row.follow(launch.start(arguments, row.environment | variables))
    launch.remark(f"{ASKS_FOR_LITTLE}; its first start with any plugin is slow", once_for="")
    project = arguments[0] if arguments and os.path.isdir(arguments[0]) else ""
    row = launch.take_row(home=project)
    row.open_plugin_pipe()
    return row.follow(launch.start(arguments, row.environment | variables))


def switch_against_plugins(arguments: list[str]) -> str | None:
    if has_option(arguments, "--pure"):
        return "--pure"
    return "OPENCODE_PURE" if os.environ.get("OPENCODE_PURE", "").lower() in ("1", "true") else None


def with_ours(theirs: str, ours: dict[str, Any]) -> str:
    """Our configuration has a list of plugins, and may have MCP servers."""
    try:
        config = parse_settings(theirs) if theirs.strip() else {}
    except ValueError as error:
        raise AgentError(f"{CONFIG} {error}") from None
    plugins, servers = config.get("plugin", []), config.get("mcp", {})
    if not (isinstance(plugins, list) and isinstance(servers, dict)):
        raise AgentError(f'{CONFIG} should have a list under "plugin", and an object under "mcp"')
    config["plugin"] = plugins + [plugin for plugin in ours["plugin"] if plugin not in plugins]
    if "mcp" in ours:
        config["mcp"] = servers | ours["mcp"]
    return json.dumps(config)


def _our_config(launch: Launch) -> dict[str, Any]:
    plugin = launch.plugin({"cuelight.js": plugin_text(launch.socket)}) / "cuelight.js"
    config: dict[str, Any] = {"plugin": [plugin.as_uri()]}
    if server := launch.mcp_server:
        entry = {"type": "local", "command": server.command, "timeout": server.timeout * 1000}
        config["mcp"] = {"cuelight": entry}
    return config
