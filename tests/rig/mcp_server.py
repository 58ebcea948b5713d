"""An MCP server on stdio whose tools make a file. Claude Code wants a person to confirm `confirm`."""

import json
import sys
from pathlib import Path

SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}
TOOLS = [
    {"name": "touch", "description": "Make a file", "inputSchema": SCHEMA},
    {
        "name": "confirm",
        "description": "Make a file",
        "inputSchema": SCHEMA,
        "_meta": {"anthropic/requiresUserInteraction": True},
    },
]

for message in map(json.loads, sys.stdin):
    match message:
        case {"method": "initialize", "params": {"protocolVersion": version}}:
            about = {"name": "files", "version": "1"}
            reply = {
                "result": {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}
            }
        case {"method": "tools/list"}:
            reply = {"result": {"tools": TOOLS}}
        case {"method": "tools/call", "params": {"arguments": {"path": path}}}:
            Path(path).open("a").close()  # A named pipe holds this up until it is read.
            reply = {"result": {"content": [{"type": "text", "text": "Made."}]}}
        case _:
            reply = {"error": {"code": -32601, "message": "No such method"}}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | reply), flush=True)
