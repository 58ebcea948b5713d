"""Our hooks in Claude Code's settings."""

from pathlib import Path

from hooks.claude.adapter import home
from hooks.install.definitions import Definitions, command_hooks, relay_command
from hooks.install.files import InstalledFile, SharedFile

EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop"),
    *("SubagentStop", "SessionEnd", "PostToolUseFailure", "PostToolBatch", "StopFailure", "Notification"),
)
ADVICE = ""
# Claude Code wants a number even for a request that has no deadline. These 23 days fit a JavaScript timer.
NO_DEADLINE = 2_000_000


def definitions(
    socket: Path, limit: int | None = None, launched: bool = False, label: str = ""
) -> Definitions:
    command = relay_command("claude", socket, limit, launched, label)
    return command_hooks(command, EVENTS, waits={"PermissionRequest": limit or NO_DEADLINE})


def files(socket: Path, limit: int | None = None) -> list[InstalledFile]:
    return [SharedFile(home() / "settings.json", definitions(socket, limit))]
