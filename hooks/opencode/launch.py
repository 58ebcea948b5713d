"""`cuelight opencode`: for this run only, one plugin of ours in its server and one in its terminal."""

import json
import os
from itertools import pairwise
from typing import Any

from hooks.errors import AgentError
from hooks.install.checks import parse_settings
from hooks.install.stub import stub
from hooks.launch.command_line import has_option, is_conversation
from hooks.launch.interface import Launch
from hooks.opencode.install import ASKS_FOR_LITTLE, plugin_text
from hooks.plugin import PIPE_VARIABLE

CONFIG, TERMINAL_CONFIG = "OPENCODE_CONFIG_CONTENT", "OPENCODE_TUI_CONFIG"
RESTORE = "CUELIGHT_RESTORE"  # the values that our plugin gives back to OpenCode's commands
_TERMINAL_FILE = "cuelight-tui.json"
# These hold no conversation in this terminal.
TOOLS = {
    *("acp", "agent", "auth", "completion", "db", "debug", "export", "github", "import", "mcp"),
    *("models", "plug", "plugin", "providers", "serve", "session", "stats", "uninstall", "upgrade", "web"),
}
_TERMINAL_EXPORT = """\
export default {
  id: "cuelight",
  tui: (api) => import(source).then((plugin) => plugin.%s(follower, api)).catch(() => {}),
}
"""


def launch(launch: Launch, arguments: list[str]) -> int:
    if not is_conversation(arguments, TOOLS):
        return launch.start(arguments).wait()
    variables = {"OPENCODE_DISABLE_TERMINAL_TITLE": "1"} if launch.title else {}
    try:
        variables |= _plugin_variables(launch, arguments)
    except (AgentError, OSError) as error:
        row = launch.take_row()
        row.explain_silence(str(error))
        return row.follow(launch.start(arguments, row.environment | variables))
    launch.remark(f"{ASKS_FOR_LITTLE}; its first start with any plugin is slow", once_for="")
    row = launch.take_row(home=_project(arguments))
    row.open_plugin_pipe()
    before = {name: os.environ.get(name) for name in (*variables, PIPE_VARIABLE, RESTORE)}
    return row.follow(launch.start(arguments, row.environment | variables | {RESTORE: json.dumps(before)}))


def _plugin_variables(launch: Launch, arguments: list[str]) -> dict[str, str]:
    if switch := switch_against_plugins(arguments):
        raise AgentError(f"{switch} turns plugins off")
    if has_option(arguments, "--attach") or (_attaches(arguments) and has_option(arguments, "--mini")):
        raise AgentError("it loads no plugin here, so only one that is installed in its server can report")
    # The variable names one file, whose paths are relative to itself, so we cannot add to the user's.
    is_taken = os.path.basename(os.environ.get(TERMINAL_CONFIG, "")) not in ("", _TERMINAL_FILE)
    if _attaches(arguments):
        if is_taken:
            raise AgentError(f"{TERMINAL_CONFIG} is set, and Cuelight needs it to follow a server")
        return {TERMINAL_CONFIG: _terminal_config(launch, "followServer")}
    theirs = os.environb.get(CONFIG.encode(), b"").decode(errors="replace")  # It is UTF-8 in any locale.
    variables = {CONFIG: with_ours(theirs, _our_config(launch))}
    return variables if is_taken else variables | {TERMINAL_CONFIG: _terminal_config(launch, "tellServer")}


def _project(arguments: list[str]) -> str:
    named = [following for word, following in pairwise(arguments) if word == "--dir"]
    return next(filter(os.path.isdir, named if _attaches(arguments) else named or arguments[:1]), "")


def _attaches(arguments: list[str]) -> bool:
    """Options can come before the subcommand."""
    before_url = (word for word, following in pairwise(arguments) if "://" in following)
    return arguments[:1] == ["attach"] or (arguments[:1] != ["run"] and "attach" in before_url)


def _terminal_config(launch: Launch, function: str) -> str:
    plugin = stub("opencode", launch.socket, _TERMINAL_EXPORT % function, "terminal.mjs")
    files = {"cuelight.js": plugin, _TERMINAL_FILE: json.dumps({"plugin": ["./cuelight.js"]})}
    return str(launch.plugin(files) / _TERMINAL_FILE)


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
