"""An MCP server on stdio whose one tool asks to use the agent's model."""

import json
import sys

TOOL = {"name": "think", "description": "Think", "inputSchema": {"type": "object"}}
QUESTION = {"messages": [{"role": "user", "content": {"type": "text", "text": "Well?"}}], "maxTokens": 9}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)


for message in map(json.loads, sys.stdin):
    match message:
        case {"method": "initialize", "id": asked, "params": {"protocolVersion": version}}:
            about = {"protocolVersion": version, "serverInfo": {"name": "sampler", "version": "1"}}
            send(id=asked, result=about | {"capabilities": {"tools": {}}})
        case {"method": "tools/list", "id": asked}:
            send(id=asked, result={"tools": [TOOL]})
        case {"method": "tools/call", "id": asked}:
            send(id=json.dumps(asked), method="sampling/createMessage", params=QUESTION)
        case {"method": _, "id": asked}:
            send(id=asked, error={"code": -32601, "message": "No such method"})
        case {"id": call}:
            send(id=json.loads(call), result={"content": []})
