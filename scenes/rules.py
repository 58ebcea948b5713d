"""The settings that the board goes by."""

from collections.abc import Sequence
from dataclasses import dataclass

from scenes.hold import DEFAULT_PATTERNS

DEFAULT_CUES = ("Continue",)


@dataclass(frozen=True)
class Rules:
    hold: Sequence[str] = DEFAULT_PATTERNS
    expire_after: float = 3600.0
    dim_after: float = 0.0  # never
    cues: Sequence[str] = DEFAULT_CUES
