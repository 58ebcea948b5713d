"""The hook definitions that agents are given."""

import re
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

if TYPE_CHECKING:
    from hooks.adapter import Adapter

RELAY = Path(__file__).resolve().parents[1] / "relay.py"
DEFAULT_TIMEOUT = 60
LONGEST_WAIT = 86_400

COMMON_EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest"),
    *("PostToolUse", "Stop", "SubagentStop", "SessionEnd"),
)
STATUS_TIMEOUT = 3  # the most that Codex allows for SessionEnd and Interrupt
_OURS = re.compile(r" -I -S .*/hooks/relay\.py'? \w+ .* 2>/dev/null \|\| true$", re.DOTALL)
_TIMEOUT = re.compile(r" (\d+|auto|auto:\d+) 2>/dev/null \|\| true$")

Definitions = dict[str, Any]  # the JSON of a hooks file


def definitions(
    adapter: "Adapter", socket: Path, limit: int | None, launched: bool, label: str
) -> Definitions:
    """With no `limit`, the daemon's settings say how long a request waits."""
    command = relay_command(adapter.kind, socket, limit, launched, label)

    def handler(event: str) -> dict[str, Any]:
        seconds = (limit or adapter.longest_wait) + 5 if event == "PermissionRequest" else STATUS_TIMEOUT
        return {"type": "command", "command": command, "timeout": seconds}

    return {"hooks": {event: [{"hooks": [handler(event)]}] for event in adapter.events}}


def relay_command(kind: str, socket: Path, limit: int | None, launched: bool, label: str = "") -> str:
    words = [sys.executable, "-I", "-S", str(RELAY), kind, str(socket), f"auto:{limit}" if limit else "auto"]
    if launched:
        words.append(f"launched={quote(label, errors='replace')}" if label else "launched")
    # A missing script exits 2, which an agent would take for a refusal.
    return shlex.join(words) + " 2>/dev/null || true"


def is_ours(command: object) -> bool:
    """Also for a handler that another install of Cuelight wrote."""
    return isinstance(command, str) and bool(_OURS.search(command))


def timeout_in(command: str) -> str:
    """The TIMEOUT argument of one of our commands, as `relay.py` describes it."""
    found = _TIMEOUT.search(command)
    return found[1] if found else ""


def programs_in(command: str) -> list[Path]:
    """The interpreter and the relay of one of our commands."""
    with suppress(ValueError):  # its user has changed it
        words = shlex.split(command)
        return [Path(words[words.index("-I") - 1]), Path(words[words.index("-S") + 1])]
    return []
