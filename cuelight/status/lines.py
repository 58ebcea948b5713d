"""The board in one line, for a status bar."""

from collections import Counter
from collections.abc import Callable

from cuelight.protocol.wire import Snapshot
from scenes.model import WAITING, State
from scenes.names import shortened
from scenes.views import RowView
from scenes.words.text import one_line

NO_DAEMON = "no daemon"

MOST_NAMED = 4
ROOM_FOR_NAMES = 24  # characters, between them all

# A sign as well as a colour, for those who cannot tell the colours apart.
_URGENT = {
    State.WAITING_FOR_APPROVAL: ("!", "fg=black,bg=yellow"),
    State.WAITING_FOR_REPLY: ("?", "fg=black,bg=white"),
    State.ERROR: ("x", "fg=brightwhite,bg=red"),
}
_UNHEARD = ("~", "fg=yellow")


def for_tmux(text: str) -> str:
    """tmux takes `#` for the start of a format. Its releases differ on `##[`, so that pair is parted."""
    return text.replace("#[", "# [").replace("#", "##")


def _is_urgent(row: RowView) -> bool:
    return row.state in _URGENT or row.looks_unheard


def _summary(snapshot: Snapshot) -> str:
    """Names the agents that need the user, and counts the rest."""
    rows = snapshot.sessions
    urgent = [row for row in rows if _is_urgent(row)]
    parts = [f"{row.place} {one_line(row.label_at_host, 30)} {row.state_in_words}" for row in urgent]
    others = Counter(row.state_in_words.partition(",")[0] for row in rows if not _is_urgent(row))
    return " | ".join([*parts, *(f"{count} {words}" for words, count in others.items())]) or "no agents"


def for_tmux_bar(snapshot: Snapshot) -> str:
    """Those who have waited longest come first, then those who have failed, and then the unheard."""
    rows = snapshot.sessions
    urgent = [row for row in rows if _is_urgent(row)]
    urgent.sort(key=lambda row: (row.state not in WAITING, row.looks_unheard, -(row.waiting_seconds or 0)))
    named = urgent[:MOST_NAMED]
    parts = [_chip(row, ROOM_FOR_NAMES // len(named)) for row in named]
    counts = {
        "#[bold]+{}#[default]": len(urgent) - len(named),
        "{} run": sum(row.state is State.RUNNING and not row.looks_unheard for row in rows),
        "{} done": sum(row.unread and row.state not in _URGENT for row in rows),
    }
    parts += [form.format(count) for form, count in counts.items() if count]
    return " ".join(parts) or (f"{len(rows)} idle" if rows else "no agents")


def _chip(row: RowView, room: int) -> str:
    sign, style = _URGENT.get(row.state, _UNHEARD)
    place = row.scene if row.page == 1 else f"{row.page}.{row.scene}"
    return f"#[{style}]{place}{sign}{for_tmux(shortened(row.name, room))} #[default]"


FORMS: dict[str, Callable[[Snapshot], str]] = {
    "plain": lambda snapshot: _summary(snapshot).replace("#[", "# ["),
    "plain-in-tmux": lambda snapshot: for_tmux(_summary(snapshot)),
    "tmux": for_tmux_bar,
}
