"""The cautions that only Codex's requests need, through its hooks and its server alike."""

from typing import Any

from hooks.requests.cautions import leaves, other_host, shortened

TYPES = "Types into a running program"


def other_environment(name: str | None) -> str | None:
    """Codex calls each machine that it can work on an environment."""
    return other_host(name) if name and name != "local" else None


def extra_permissions(profile: Any) -> str | None:
    """Lists what a profile grants, such as `network, write /srv`. The detail has all of it."""
    granted = [
        key if value is True else f"{key} {value}" for key, value in leaves(profile) if value is not False
    ]
    return f"Extra permissions ({shortened(', '.join(dict.fromkeys(granted)))})" if granted else None
