"""Copilot's modes, quota, retries and background commands, in the board's terms."""

from typing import Any

from msgspec import Struct

from hooks.decoding.json_data import convert_or_none
from hooks.sessions.events import InBackground
from scenes.messages import Mode, Quota, Stalled, Window

_WINDOWS = {"premium_interactions": "month", "weekly": "week"}  # Any other keeps its own name.
_TOO_MANY_REQUESTS = 429


class _Snapshot(Struct, rename="camel"):
    remaining_percentage: float
    is_unlimited_entitlement: bool = False
    reset_date_epoch_ms: float | None = None


class _Quota(Struct):
    snapshots: dict[str, _Snapshot]


def mode(permissions: str, work: str, allows_tools: bool) -> Mode:
    """It has a mode for its permissions, and another for how it works."""
    if allows_tools and permissions == "manual":
        permissions = "allow-tools"
    words = [work] * (work != "interactive") + [permissions.replace("-", " ")]
    return Mode(", ".join(filter(None, words)), unsupervised=permissions not in ("manual", ""))


def quota(reply: Any) -> Quota:
    found = convert_or_none(reply, _Quota)
    return Quota(
        tuple(
            Window(
                _WINDOWS.get(key, key),
                min(max(round(1 - each.remaining_percentage / 100, 4), 0), 1),
                each.reset_date_epoch_ms / 1000 if each.reset_date_epoch_ms else None,
            )
            for key, each in (found.snapshots if found else {}).items()
            if not each.is_unlimited_entitlement
        )
    )


def stall(failure: dict[str, Any]) -> Stalled:
    """After any other failure of a call to the model, it does not wait and try again."""
    match failure.get("statusCode"):
        case int(status) if status == _TOO_MANY_REQUESTS:
            return Stalled("rate limit")
        case int(status):
            return Stalled(f"retrying after error {status}" if status >= 500 else "")
    return Stalled("retrying its connection")


def background(reply: Any) -> InBackground:
    wanted = {"type": "shell", "status": "running", "executionMode": "background"}.items()
    match reply:
        case {"tasks": list(tasks)}:
            return InBackground(sum(isinstance(task, dict) and wanted <= task.items() for task in tasks))
    return InBackground(None)
