"""Times and turns in words, as every terminal and notice has them."""

import time
from collections.abc import Sequence

from rich.cells import cell_len

from scenes.messages import Window
from scenes.model import State
from scenes.views import RowView, TurnView
from scenes.words.text import without_middle
from scenes.working import Stall

_ENDINGS = {State.SUCCESS: "done", State.ERROR: "failed", State.CANCELLED: "cancelled"}


def ago(then: float, now: float) -> str:
    seconds = max(0, int(now - then))
    unit, size = next(
        each for each in (("d", 86_400), ("h", 3600), ("m", 60), ("s", 0)) if seconds >= each[1]
    )
    return f"{seconds // (size or 1)}{unit} ago"


def time_of_day(then: float, now: float) -> str:
    """With its weekday, unless it is within half a day."""
    return time.strftime("%H:%M" if abs(then - now) < 43_200 else "%a %H:%M", time.localtime(then))


def stall_in_words(stall: Stall, now: float) -> str:
    return stall.reason + (f", until {time_of_day(stall.until, now)}" if stall.until else "")


def window_in_words(window: Window, now: float) -> str:
    resets = f", resets {time_of_day(window.resets, now)}" if window.resets else ""
    return f"{window.name} {window.used:.0%}{resets}"


def turn_in_words(turn: TurnView, ending: State, now: float) -> list[str]:
    """What was asked, when it ended, what it changed and what failed. It leaves out what was risky."""
    lines = " ".join(f"{sign}{count:,}" for sign, count in (("+", turn.added), ("-", turn.removed)) if count)
    parts = [
        turn.prompt and f'"{turn.prompt}"',
        turn.ended and f"{_ENDINGS.get(ending, 'ended')} {ago(turn.ended, now)}",
        turn.files and f"{turn.files:,} file{'s' * (turn.files > 1)} {lines}".strip(),
        *(f"{command} failed" for command in turn.failed or ()),
        turn.background and f"{turn.background} still running",
    ]
    return [part for part in parts if part]


def mode_in_words(row: RowView) -> str:
    if row.unsupervised:
        return f"unsupervised ({row.mode})" if row.mode else "unsupervised"
    return f"{row.mode} mode" if row.mode else ""


def fitted(text: str, width: int) -> str:
    """It loses its middle, so a file keeps its name. Some characters take two cells."""
    limit = max(width, 1)
    while cell_len(short := without_middle(text, limit)) > width and limit > 1:
        limit -= 1
    return short


def fitted_together(texts: Sequence[str], width: int) -> list[str]:
    """None is left out. The short ones stay whole, and the others share what is left."""
    shown = list(texts)
    for done, index in enumerate(sorted(range(len(texts)), key=lambda index: cell_len(texts[index]))):
        shown[index] = fitted(texts[index], width // (len(texts) - done))
        width -= cell_len(shown[index])
    return shown
