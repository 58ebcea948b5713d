"""The board in one line, for a status bar or a script."""

from collections import Counter
from collections.abc import Callable

import msgspec

from cuelight.protocol.replies import Snapshot
from scenes.model import State
from scenes.names import shortened
from scenes.views import RowView

NO_DAEMON = "no daemon"

MOST_NAMED = 6
ROOM_FOR_NAMES = 30  # characters, between them all

# In the order of Next. Each has a sign as well as a colour, for those who cannot tell the colours apart.
_LOOKS = {
    "request": ("!", "fg=black,bg=yellow"),
    "question": ("?", "fg=black,bg=white"),
    "failure": ("x", "fg=brightwhite,bg=red"),
    "result": ("*", "fg=black,bg=green"),
    None: ("~", "fg=yellow"),  # It is not heard from.
}


def for_tmux(text: str) -> str:
    """tmux takes `#` for the start of a format. Its releases differ on `##[`, so that pair is parted."""
    return text.replace("#[", "# [").replace("#", "##")


def for_tmux_message(text: str) -> str:
    """A message is also a pattern for strftime, and an argument that ends in ";" would end the command."""
    return for_tmux(text).replace("%", "%%") + " "


def _parted(snapshot: Snapshot) -> tuple[list[RowView], list[RowView]]:
    """Those that need the user, in order, and the rest."""
    urgent = [row for row in snapshot.sessions if row.needs or row.looks_unheard]
    urgent.sort(key=lambda row: (list(_LOOKS).index(row.needs), row.needs_since or 0))
    return urgent, [row for row in snapshot.sessions if not (row.needs or row.looks_unheard)]


def _summary(snapshot: Snapshot) -> str:
    """Names the agents that need the user, and counts the rest."""
    urgent, rest = _parted(snapshot)
    labels = [row.label_at_host for row in snapshot.sessions]
    parts = [f"{row.place} {shortened(row.label_at_host, 30, labels)} {row.state_in_words}" for row in urgent]
    others = Counter(row.state_in_words for row in rest)
    return " | ".join([*parts, *(f"{count} {words}" for words, count in others.items())]) or "no agents"


def for_tmux_bar(snapshot: Snapshot) -> str:
    urgent, rest = _parted(snapshot)
    named, unnamed = urgent[:MOST_NAMED], urgent[MOST_NAMED:]
    names = _short_names([row.name for row in named], [row.name for row in snapshot.sessions])
    parts = [_chip(row, names[row.name]) for row in named]
    running = [row for row in rest if row.state is State.RUNNING]
    counts = {
        "#[bold]+{}#[default]": sum(row.needs != "result" for row in unnamed),
        "{} run": sum(not row.stalled for row in running),
        "{} stalled": sum(bool(row.stalled) for row in running),
        "{} done": sum(row.needs == "result" for row in unnamed),
    }
    parts += [form.format(count) for form, count in counts.items() if count]
    return " ".join(parts) or (f"{len(rest)} idle" if rest else "no agents")


def _short_names(names: list[str], among: list[str]) -> dict[str, str]:
    """They share one limit, which is the greatest that lets them all fit."""
    limit = ROOM_FOR_NAMES
    while sum(min(len(name), limit) for name in names) > ROOM_FOR_NAMES:
        limit -= 1
    return {name: shortened(name, limit, among) for name in names}


def _chip(row: RowView, name: str) -> str:
    sign, style = _LOOKS[row.needs]
    place = row.scene if row.page == 1 else f"{row.page}.{row.scene}"
    return f"#[{style}]{place}{sign}{for_tmux(name)} #[default]"


FORMS: dict[str, Callable[[Snapshot], str]] = {
    "plain": lambda snapshot: _summary(snapshot).replace("#[", "# ["),
    "plain-in-tmux": lambda snapshot: for_tmux(_summary(snapshot)),
    "tmux": for_tmux_bar,
    "json": lambda snapshot: msgspec.json.encode(msgspec.structs.asdict(snapshot)).decode(),
}
