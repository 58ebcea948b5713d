"""The only list of agents. Each is a folder beside this file, with an `adapter.py` in it."""

from importlib import import_module

from hooks.adapter import Adapter

KINDS = [
    "codex",
    "claude",
]


def adapter_for(kind: str) -> Adapter:
    adapter: Adapter = import_module(f"hooks.{kind}.adapter").ADAPTER
    return adapter


def adapters() -> list[Adapter]:
    return [adapter_for(kind) for kind in KINDS]


def sender_of(relay_kind: str) -> Adapter | None:
    """The agent whose relay calls itself this."""
    if relay_kind in KINDS:
        return adapter_for(relay_kind)
    return next((each for each in adapters() if relay_kind in each.other_relay_kinds), None)
