"""The legend, drawn for a terminal: each row in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.padding import Padding
from rich.text import Text

from scenes.model import State
from scenes.names import shortened
from scenes.views import RowView, doubt
from scenes.words.text import without_middle

INKS = {
    "white": "#ffffff",
    "red": "#ff3b30",
    "orange": "#ff7a1a",
    "amber": "#ffa400",
    "yellow": "#f5e100",
    "lime": "#9be800",
    "green": "#18d94a",
    "teal": "#00d9a8",
    "cyan": "#18c8ff",
    "blue": "#3d6bff",
    "purple": "#a24bff",
    "lilac": "#b4a6ff",
    "magenta": "#ff3df2",
    "pink": "#ff5c9a",
}
NO_AGENTS = "No agents yet. Start one with `cuelight codex` or `cuelight claude`."

_STATE_STYLES = {
    State.IDLE: "dim",
    State.RUNNING: "blue",
    State.WAITING_FOR_APPROVAL: "bold yellow",
    State.WAITING_FOR_REPLY: "bold",
    State.SUCCESS: "green",
    State.ERROR: "red",
    State.CANCELLED: "dim",
}
_LEAST_NEEDED_COLUMNS = (4, 3)  # the facts, and the time


@dataclass
class Legend:
    """For `cuelight status`, which has room for everything."""

    rows: Sequence[RowView]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if not self.rows:
            yield Text(NO_AGENTS, "dim")
            return
        cells = [_cells(row) for row in self.rows]
        widths = [max(cell.cell_len for cell in column) for column in zip(*cells, strict=True)]
        for column in _LEAST_NEEDED_COLUMNS:
            if sum(width + 2 for width in widths if width) - 2 > options.max_width:
                widths[column] = 0
        for row, line in zip(self.rows, cells, strict=True):
            for cell, width in zip(line, widths, strict=True):
                cell.align("left", width)
            yield Text("  ").join(cell for cell, width in zip(line, widths, strict=True) if width)
            yield from (Padding(note, (0, 0, 0, 5), expand=False) for note in notes(row))


def notes(row: RowView) -> list[Text]:
    """What a row asks or does, with nothing left out."""
    offered = row.offered
    if offered is None:
        if row.asking:
            return [Text.assemble(row.brief, (" (answer at the keyboard)", "dim"))]
        lines = [Text(row.activity or ""), Text(_steps(row), "blue"), Text(row.message, "dim")]
        lines.append(Text((row.unheard or "") if row.looks_unheard else doubt(row), "yellow"))
        return [line for line in lines if line]
    names_tool = not offered.tool or f" {offered.tool} {{" in f" {offered.summary}"
    note = Text.assemble(("" if names_tool else f"{offered.tool}: ", "dim"), row.brief)
    if offered.hold:
        note.append(" (hold to approve)", "bold red")
    if offered.kind and not offered.can_reject:
        note.append(" (Reject is dark: it would reject the others too)", "dim")
    if offered.seconds_left is not None:
        note.append(f" ({_duration(offered.seconds_left)} left)", "yellow")
    if len(row.requests) > 1:
        note.append(f" (+{len(row.requests) - 1} more)", "dim")
    options = [Text(f"pad {pad}: {option}", INKS["lilac"]) for pad, option in enumerate(offered.options, 5)]
    return [note, *options]


def beside_pads(row: RowView, width: int, lines: int) -> list[Text]:
    """A row in one line or two, whatever that leaves out. Text loses its middle, so a file keeps its name."""
    room = width // 2 if lines > 1 else width // 3
    name = Text(_fitted(shortened(row.name, room), room), "bold")
    name.stylize("reverse" if row.selected else "")
    if lines == 1:
        return [Text(" ").join([name, _gist(row, width - name.cell_len - 1) or _state(row, is_short=True)])]
    left = row.offered and row.offered.seconds_left
    heading = Text("  ").join([name, _state(row, is_short=True)])
    for extra in Text(f"{_duration(left)} left", "yellow") if left else _time(row), *_facts(row):
        if extra and heading.cell_len + 2 + extra.cell_len <= width:
            heading.append("  ").append(extra)
    return [
        heading,
        Text(_fitted(row.unheard or "", width), "yellow") if row.looks_unheard else _gist(row, width),
    ]


def options_in(options: Sequence[str], width: int, lines: int) -> list[Text]:
    """Each gets the same room, so that none is missing."""
    in_line = ceil(len(options) / lines)
    room = (width + 1) // in_line - 1
    cells = [f"{pad}:{_fitted(option, room - 2)}" for pad, option in enumerate(options, 5)]
    return [Text(" ".join(cells[at : at + in_line]), INKS["lilac"]) for at in range(0, len(cells), in_line)]


def _gist(row: RowView, width: int) -> Text:
    offered = row.offered
    if row.asking:
        mark = "keyboard: " if offered is None else "hold: " if offered.hold else ""
        return Text.assemble((mark, "bold red" if offered else "dim"), _fitted(row.brief, width - len(mark)))
    if row.unheard:
        return Text(_fitted(doubt(row), width), "yellow")
    steps = _steps(row) if row.state is State.RUNNING else ""
    if steps and row.activity:
        plan = Text(steps, "blue")
        plan.truncate(max(width // 4, width - cell_len(row.activity) - 3), overflow="ellipsis")
        return Text.assemble(plan, " · ", _fitted(row.activity, width - plan.cell_len - 3))
    style = "blue" if steps else "" if row.activity else "dim"
    return Text(_fitted(steps or row.activity or row.message, width), style)


def _fitted(text: str, width: int) -> str:
    """Some characters take two cells."""
    limit = max(width, 1)
    while cell_len(fitted := without_middle(text, limit)) > width and limit > 1:
        limit -= 1
    return fitted


def _cells(row: RowView) -> list[Text]:
    return [
        Text(f"{'>' if row.selected else ' '} {row.place} {row.accent}", INKS[row.accent.lower()]),
        Text(row.name, "bold"),
        _state(row),
        _time(row),
        Text(" · ", "dim").join(_facts(row)),
    ]


def _state(row: RowView, is_short: bool = False) -> Text:
    words = row.state_in_words.replace("waiting for", "needs") if is_short else row.state_in_words
    return Text(words, "yellow" if row.looks_unheard else "green" if row.unread else _STATE_STYLES[row.state])


def _time(row: RowView) -> Text:
    seconds = row.running_seconds if row.waiting_seconds is None else row.waiting_seconds
    return Text("" if seconds is None else _duration(seconds))


def _facts(row: RowView) -> list[Text]:
    facts = [
        row.subagents and f"{row.subagents} subagent{'s' * (row.subagents > 1)}",
        row.context is not None and f"{row.context:.0%} context",
        row.kind,
    ]
    return [Text(fact, "dim") for fact in facts if fact]


def _steps(row: RowView) -> str:
    return row.progress.in_words() if row.progress else ""


def _duration(seconds: int) -> str:
    if seconds >= 3600:
        return f"{seconds // 3600}h{seconds // 60 % 60:02}m"
    return f"{seconds}s" if seconds < 60 else f"{seconds // 60}m{seconds % 60:02}s"
