"""`doctor`'s checks of Claude Code: the ways in which it can decline our hooks."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hooks.claude.adapter import home
from hooks.claude.policy import MANAGED, policy_files
from hooks.decoding.json_data import decode_or_none
from hooks.errors import AgentError
from hooks.install.checks import Check, Examination, repository_of
from hooks.install.installation import parse

_NAME = "claude hooks"
_VARIABLES = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")  # what --bare and --safe-mode set


def check(examination: Examination) -> Iterator[Check]:
    faults = _voided_files(examination.program)
    try:
        switch = switch_against_hooks(Path.cwd(), MANAGED, set(faults))
    except AgentError as error:
        yield Check(_NAME, "note", f"not checked: {error}", "then run `cuelight doctor` again")
        return
    if switch:
        yield Check(_NAME, "broken", f"none can run, not even a launcher's: {switch}", "remove that setting")
    elif examination.is_installed and (fault := faults.get(home() / "settings.json")):
        detail = f"installed, but Claude Code ignores all of {home() / 'settings.json'}: {fault}"
        yield Check(_NAME, "broken", detail, "mend the file; `claude doctor` says more")


def switch_against_hooks(project: Path, managed: Path, voided: set[Path]) -> str | None:
    """Claude Code does not tell, so we read its settings. A later file overrides an earlier one."""
    policies = policy_files(managed)
    shared = project / ".claude/settings.json"
    local = [folder / ".claude/settings.local.json" for folder in (project, repository_of(project))]
    files = [home() / "settings.json", shared, *local]
    switches = {name: "the environment" for name in _VARIABLES if _is_on(os.environ.get(name))}
    for path in files + policies:
        settings = {} if path in voided else _read(path)
        variables = settings["env"] if isinstance(settings.get("env"), dict) else {}
        found = {name: variables[name] for name in _VARIABLES if name in variables}
        keys = ["disableAllHooks", "allowManagedHooksOnly"] if path in policies else ["disableAllHooks"]
        # A project's shared file may turn hooks off, but not on again.
        found |= {key: settings[key] for key in keys if key in settings and (settings[key] or path != shared)}
        switches |= {name: str(path) if _is_on(value) else "" for name, value in found.items()}
    return next((f"{name} is set in {place}" for name, place in switches.items() if place), None)


def _voided_files(program: str) -> dict[Path, str]:
    """Returns each file's first fault. Claude Code says "ignored" of one that costs only an entry."""
    try:
        done = subprocess.run([program, "doctor"], stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
    except (OSError, subprocess.SubprocessError):
        return {}
    faults = re.findall(
        r"^- (/.*?\.json)(?: \u203a|:) (.*)", done.stdout.decode(errors="replace"), re.MULTILINE
    )
    return {Path(path): fault for path, fault in reversed(faults) if "ignored" not in fault}


def _read(path: Path) -> dict[str, Any]:
    with suppress(OSError):
        return parse(path, lambda text: decode_or_none(text.encode(), dict)) or {}
    return {}


def _is_on(value: object) -> bool:
    return str(value).lower() in ("1", "true", "yes", "on")
