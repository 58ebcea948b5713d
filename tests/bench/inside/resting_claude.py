"""Plays a Claude Code that has finished a turn, or that waits at a dialog, and then does nothing."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

SESSION, HOME = f"session-{os.getpid()}", Path.home() / ".claude"
TRANSCRIPT = HOME / f"projects/project/{SESSION}.jsonl"
VARIABLES = {
    "CLAUDE_PID": str(os.getpid()),
    "CLAUDE_CODE_ENTRYPOINT": "cli",
    "CLAUDE_CODE_SESSION_ATTENDED": "1",
}


def write(path, **fields):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(fields) + "\n")


def show(status, **more):
    fields = {"pid": os.getpid(), "sessionId": SESSION, "statusUpdatedAt": time.time_ns() // 10**6}
    write(HOME / f"sessions/{os.getpid()}.json", status=status, **fields, **more)


def hook(event, **fields):
    common = {"session_id": SESSION, "cwd": os.getcwd(), "transcript_path": str(TRANSCRIPT)}
    payload = json.dumps(common | {"hook_event_name": event} | fields)
    subprocess.run(os.environ["HOOK"], shell=True, env=os.environ | VARIABLES, input=payload, text=True)


write(TRANSCRIPT, type="user")
show("idle")
hook("SessionStart")
show("busy")
hook("UserPromptSubmit", prompt="hello")
if os.environ["STATE"] == "waiting":
    call = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    hook("PreToolUse", tool_use_id="call", **call)
    show("waiting", waitingFor="permission prompt")
    hook("PermissionRequest", **call)
else:
    hook("Stop", last_assistant_message="Done.")
    show("idle")
    while sys.argv[1:]:  # A launcher has given it the mod, which keeps a relay waiting for a cue.
        hook("CueListener")
signal.pause()
