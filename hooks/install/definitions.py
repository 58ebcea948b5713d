"""The hook definitions that agents are given."""

import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from hooks.install import links

RELAY = Path(__file__).resolve().parents[1] / "relay.py"
DEFAULT_TIMEOUT = 60

STATUS_TIMEOUT = 3  # Some agents allow no more for the hooks at the end of a conversation.
_OURS = re.compile(r" -I -S .*/hooks/relay\.py'? \w+ .* 2>/dev/null \|\| true$", re.DOTALL)
_TIMEOUT = re.compile(r"[ :](\d+) 2>/dev/null \|\| true$")

Definitions = dict[str, Any]  # the JSON of a hooks file


def command_hooks(command: str, events: tuple[str, ...], waits: dict[str, int]) -> Definitions:
    """Several agents share this form. `waits` has the seconds for each event that asks a person."""

    def handler(event: str) -> dict[str, Any]:
        seconds = waits[event] + 5 if event in waits else STATUS_TIMEOUT
        return {"type": "command", "command": command, "timeout": seconds}

    return {"hooks": {event: [{"hooks": [handler(event)]}] for event in events}}


def relay_command(kind: str, socket: Path, limit: int | None, launched: bool, label: str = "") -> str:
    """With no `limit`, the daemon's settings say how long a request waits."""
    python, source, _ = links.ways()
    words = [
        str(python),
        "-I",
        "-S",
        f"{source}/hooks/relay.py",
        kind,
        str(socket),
        f"auto:{limit}" if limit else "auto",
    ]
    if launched:
        words.append(f"launched={quote(label, errors='replace')}" if label else "launched")
    # A missing script exits 2, which an agent would take for a refusal.
    return shlex.join(words) + " 2>/dev/null || true"


def is_ours(command: object) -> bool:
    """It also knows a command that another install of Cuelight wrote."""
    return isinstance(command, str) and bool(_OURS.search(command))


def limit_in(command: str) -> int | None:
    """Returns the seconds that one of our commands gives a request, if it sets a limit."""
    found = _TIMEOUT.search(command)
    return int(found[1]) if found else None


def programs_in(command: str) -> list[Path]:
    """Returns the interpreter and the relay of one of our commands."""
    with suppress(ValueError):  # its user has changed it
        words = shlex.split(command)
        return [Path(words[words.index("-I") - 1]), Path(words[words.index("-S") + 1])]
    return []
