"""The agent itself: `toy TOOL` asks its hooks whether it may use that tool, and prints their answer."""

import json
import os
import subprocess
import sys
from pathlib import Path

if sys.argv[1] == "--version":
    print("1.0")
    sys.exit()
hooks = json.loads(os.environ.get("TOY_HOOKS") or (Path.home() / ".toy/hooks.json").read_text())["hooks"]
event = {"hook_event_name": "PermissionRequest", "session_id": str(os.getpid()), "tool_name": sys.argv[1]}
command = hooks["PermissionRequest"][0]["hooks"][0]["command"]
output = subprocess.check_output(command, shell=True, input=json.dumps(event), text=True)
print(json.loads(output)["hookSpecificOutput"]["decision"]["behavior"])
