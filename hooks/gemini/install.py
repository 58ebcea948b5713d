"""Our hooks, as an extension of Gemini CLI."""

import json
from pathlib import Path
from typing import Any

from hooks.gemini.adapter import home
from hooks.install.definitions import STATUS_TIMEOUT, Definitions, relay_command
from hooks.install.files import InstalledFile, OwnFile, hooks_file_of_our_own

EVENTS = (
    "SessionStart",
    "BeforeAgent",
    "BeforeTool",
    "Notification",
    "AfterTool",
    "AfterAgent",
    "PreCompress",
    "SessionEnd",
)
ADVICE = "Its rows show what is being asked, but only its keyboard can answer."

_PURPOSE = "Shows Gemini CLI on Cuelight's pad."


def definitions(
    socket: Path, limit: int | None = None, launched: bool = False, label: str = ""
) -> Definitions:
    command = relay_command("gemini", socket, limit, launched, label)
    handler = {"type": "command", "name": "cuelight", "command": command, "timeout": STATUS_TIMEOUT * 1000}
    hooks: dict[str, list[dict[str, Any]]] = {event: [{"hooks": [handler]}] for event in EVENTS}
    hooks["PreCompress"][0]["matcher"] = "manual"  # It would otherwise run before every call to the model.
    return {"hooks": hooks}


def files(socket: Path, limit: int | None = None) -> list[InstalledFile]:
    folder = home() / "extensions/cuelight"
    manifest = json.dumps({"name": "cuelight", "version": "1.0.0", "description": _PURPOSE}, indent=2)
    return [
        OwnFile(folder / "gemini-extension.json", manifest + "\n", _PURPOSE),
        hooks_file_of_our_own(folder / "hooks/hooks.json", definitions(socket, limit), folder),
    ]
