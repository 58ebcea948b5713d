"""The plugin that a launcher gives Claude Code for one run: our hooks, our mod and our MCP server."""

import json
from pathlib import Path

from hooks.launch.interface import Launch
from scenes.words.text import LONGEST_LABEL


def plugin_files(launch: Launch) -> dict[str, str]:
    # Background jobs inherit the plugin of the terminal that they come from, and with it the label.
    hooks = launch.hooks((launch.label or "")[:LONGEST_LABEL])
    relay = ["/bin/sh", "-c", hooks["hooks"]["Stop"][0]["hooks"][0]["command"]]
    files = {
        ".claude-plugin/plugin.json": '{"name": "cuelight"}',
        "hooks/hooks.json": json.dumps(hooks | {"modules": ["./mod.js"]}),
        "hooks/mod.js": Path(__file__).with_name("mod.js").read_text(),
        "hooks/relay.js": f"export const relay = {json.dumps(relay)}\n",
    }
    if server := launch.mcp_server:
        program, *words = server.command
        entry = {"command": program, "args": words, "alwaysLoad": True, "timeout": server.timeout * 1000}
        files[".mcp.json"] = json.dumps({"mcpServers": {"pad": entry}})
    return files
