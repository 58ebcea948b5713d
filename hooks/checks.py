"""What `doctor` gives an adapter, and what it gets back."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from hooks.definitions import Definitions

Level = Literal["ok", "note", "broken"]


class Check(NamedTuple):
    name: str
    level: Level
    detail: str
    fix: str = ""


class Examination(NamedTuple):
    program: str
    version: str  # as the program prints it
    is_installed: bool  # whether our hooks are in the user's file
    launcher_hooks: Definitions
    shared_feed: str | None  # its state, if a daemon runs
    private_folder: Callable[[], Path]
