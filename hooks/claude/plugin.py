"""The plugins that a launcher gives Claude Code for one run: our hooks, our mod and our MCP server.

The hooks that run on each tool call are a plugin of their own. The mod does their work more cheaply, and
keeps them from loading. So they run just where the mod does not, and nobody has to find out where that is.
"""

import json
import shlex
from pathlib import Path

from hooks.launch.interface import Launch
from scenes.words.text import LONGEST_LABEL

TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch")


def plugins(launch: Launch) -> list[dict[str, str]]:
    """Returns the files of each, in the order to load them. A mod has a say only over later plugins."""
    # Background jobs inherit the plugins of the terminal that they come from, and with them the label.
    hooks = launch.hooks((launch.label or "")[:LONGEST_LABEL])["hooks"]
    tool_hooks = {event: hooks.pop(event) for event in TOOL_EVENTS}
    main = {
        ".claude-plugin/plugin.json": '{"name": "cuelight"}',
        "hooks/hooks.json": json.dumps({"hooks": hooks, "modules": ["./mod.js"]}),
        "hooks/mod.js": Path(__file__).with_name("mod.js").read_text(),
        "hooks/commands.js": _commands_module(hooks["Stop"][0]["hooks"][0]["command"]),
    }
    if server := launch.mcp_server:
        program, *words = server.command
        entry = {"command": program, "args": words, "alwaysLoad": True, "timeout": server.timeout * 1000}
        main[".mcp.json"] = json.dumps({"mcpServers": {"pad": entry}})
    fallback = {
        ".claude-plugin/plugin.json": '{"name": "cuelight-tool-hooks"}',
        "hooks/hooks.json": json.dumps({"hooks": tool_hooks}),
    }
    return [main, fallback]


def _commands_module(hook_command: str) -> str:
    """The child takes the relay's arguments. It runs with no shell, so that a signal reaches it."""
    relay = shlex.split(hook_command.rpartition(" 2>")[0])
    child = [word.replace("/hooks/relay.py", "/hooks/claude/mod_helper.py") for word in relay]
    return f"export const relay = {json.dumps(relay)}\nexport const helper = {json.dumps(child)}\n"
