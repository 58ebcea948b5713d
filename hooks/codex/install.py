"""Our hooks in Codex's hooks file."""

from pathlib import Path

from hooks.codex.adapter import home
from hooks.install.definitions import Definitions, command_hooks, relay_command
from hooks.install.files import InstalledFile, SharedFile
from hooks.options import LONGEST_WAIT

EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop"),
    *("SubagentStop", "SessionEnd", "Interrupt"),
)
ADVICE = "Codex will ask you to review these hooks when it next starts."


def definitions(
    socket: Path, limit: int | None = None, launched: bool = False, label: str = ""
) -> Definitions:
    command = relay_command("codex", socket, limit, launched, label)
    return command_hooks(command, EVENTS, waits={"PermissionRequest": limit or LONGEST_WAIT})


def files(socket: Path, limit: int | None = None) -> list[InstalledFile]:
    return [SharedFile(home() / "hooks.json", definitions(socket, limit))]
