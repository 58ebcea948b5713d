"""An organization's settings. A launcher reads them before it starts Claude Code, so this imports little."""

import json
import sys
from contextlib import suppress
from pathlib import Path

from hooks.claude.adapter import home

MANAGED = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")


def policy_files(managed: Path) -> list[Path]:
    """A later one overrides an earlier one."""
    return [managed / "managed-settings.json", *sorted(managed.glob("managed-settings.d/*.json"))]


def forbids_plugin_flags(managed: Path = MANAGED) -> bool:
    """Claude Code would then refuse to start with our plugin. It keeps a copy of a server's settings."""
    is_forbidden = False
    for path in (*policy_files(managed), home() / "remote-settings.json"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            is_forbidden = json.loads(path.read_bytes())["disableSideloadFlags"] is True
    return is_forbidden
