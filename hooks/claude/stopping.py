"""How a press of Stop ends a turn of Claude Code.

The first of these that is at hand does it:

1. The hook of an open dialog is told to interrupt. That also ends any command.
2. A command that is running is ended by us. The mod would only move it to the background.
3. The mod ends the turn, once no command is left. Only a launcher has the mod.
4. The next hook of a tool call is told not to continue.
"""

from typing import Any

from hooks.sessions.hook_session import permission

_STOPPED = "Stopped from Cuelight."
_END_TURN: dict[str, Any] = {"continue": False, "stopReason": _STOPPED}
_SKIP_TOOL = {
    "hookEventName": "PreToolUse",
    "permissionDecision": "deny",
    "permissionDecisionReason": _STOPPED,
}

INTERRUPT = permission({"behavior": "deny", "message": _STOPPED, "interrupt": True})
ABORT = {"abort": True}  # for the mod
REPLIES = {
    "PermissionRequest": INTERRUPT,
    "PreToolUse": _END_TURN | {"hookSpecificOutput": _SKIP_TOOL},  # without the deny the tool still runs
    "PostToolBatch": _END_TURN,
}
