"""The hook definitions that agents are given."""

import json
import re
import shlex
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

RELAY = Path(__file__).resolve().with_name("relay.py")
DEFAULT_TIMEOUT = 60
LONGEST_WAIT = 86_400
# Claude Code wants a number even for a request that has no deadline. These 23 days fit a JavaScript timer.
_NO_LIMIT = {"codex": LONGEST_WAIT, "claude": 2_000_000}

_SHARED = (
    "SessionStart UserPromptSubmit PreToolUse PermissionRequest PostToolUse Stop SubagentStop SessionEnd"
)
EVENTS = {
    "codex": f"{_SHARED} Interrupt".split(),
    "claude": f"{_SHARED} PostToolUseFailure PostToolBatch StopFailure Notification".split(),
}
_STATUS_TIMEOUT = 3  # the most that Codex allows for SessionEnd and Interrupt
_OURS = re.compile(r" -I -S .*/hooks/relay\.py'? (codex|claude) .* 2>/dev/null \|\| true$", re.DOTALL)
_TIMEOUT = re.compile(r" (\d+|auto|auto:\d+) 2>/dev/null \|\| true$")

Definitions = dict[str, dict[str, list[dict[str, Any]]]]


def definitions(
    kind: str, socket: Path, limit: int | None = None, launched: bool = False, label: str = ""
) -> Definitions:
    """With no `limit`, the daemon's settings say how long a request waits."""
    words = [sys.executable, "-I", "-S", str(RELAY), kind, str(socket), f"auto:{limit}" if limit else "auto"]
    if launched:
        words.append(f"launched={quote(label, errors='replace')}" if label else "launched")
    # A missing script exits 2, which an agent would take for a refusal.
    command = shlex.join(words) + " 2>/dev/null || true"

    def handler(event: str) -> dict[str, Any]:
        seconds = (limit or _NO_LIMIT[kind]) + 5 if event == "PermissionRequest" else _STATUS_TIMEOUT
        return {"type": "command", "command": command, "timeout": seconds}

    return {"hooks": {event: [{"hooks": [handler(event)]}] for event in EVENTS[kind]}}


def is_ours(command: object) -> bool:
    """Also for a handler that another install of Cuelight wrote."""
    return isinstance(command, str) and bool(_OURS.search(command))


def timeout_in(command: str) -> str:
    """The TIMEOUT argument of one of our commands, as `relay.py` describes it."""
    found = _TIMEOUT.search(command)
    return found[1] if found else ""


def codex_flags(hooks: Definitions) -> list[str]:
    flags = []
    for event, (group,) in hooks["hooks"].items():
        fields = group["hooks"][0].items()
        inline = ",".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in fields)
        flags += ["-c", f"hooks.{event}=[{{hooks=[{{{inline}}}]}}]"]
    return flags


def claude_plugin(hooks: Definitions) -> dict[str, str]:
    """The files of a plugin, by relative path."""
    return {".claude-plugin/plugin.json": '{"name": "cuelight"}', "hooks/hooks.json": json.dumps(hooks)}
