"""The legend, drawn for a terminal."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderResult
from rich.padding import Padding
from rich.text import Text

from scenes.model import State
from scenes.views import RowView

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
_STATE_STYLES = {
    State.IDLE: "dim",
    State.RUNNING: "blue",
    State.WAITING_FOR_APPROVAL: "bold yellow",
    State.WAITING_FOR_REPLY: "bold",
    State.SUCCESS: "green",
    State.ERROR: "red",
    State.CANCELLED: "dim",
}
_LEAST_NEEDED_COLUMNS = (5, 2, 4)  # the id, the project, the waiting time


@dataclass
class Legend:
    rows: Sequence[RowView]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if not self.rows:
            yield Text("No agents yet. Start one with `cuelight codex` or `cuelight claude`.", "dim")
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
            yield from (Padding(note, (0, 0, 0, 5), expand=False) for note in _notes(row))


def _cells(row: RowView) -> list[Text]:
    short_id = row.id if len(row.id) <= 12 else f"…{row.id[-6:]}"  # ids that begin with the time start alike
    return [
        Text(f"{'>' if row.selected else ' '} {row.place} {row.accent}", INKS[row.accent.lower()]),
        Text(row.name, "bold"),
        Text(row.project if row.project != row.label else ""),
        Text(row.state_in_words, "green" if row.unread else _STATE_STYLES[row.state]),
        Text("" if row.waiting_seconds is None else _duration(row.waiting_seconds)),
        Text(f"{row.kind} {short_id}{' leased' if row.leased else ''}", "dim"),
    ]


def _notes(row: RowView) -> list[Text]:
    offered = row.offered
    if offered is None:
        if row.asking:
            return [Text.assemble(row.asking, (" (answer at the keyboard)", "dim"))]
        return [Text(row.message, "dim")] if row.message else []
    names_tool = not offered.tool or f" {offered.tool} {{" in f" {offered.summary}"
    note = Text.assemble(("" if names_tool else f"{offered.tool}: ", "dim"), offered.summary)
    if offered.hold:
        note.append(" (hold to approve)", "bold red")
    if offered.seconds_left is not None:
        note.append(f" ({_duration(offered.seconds_left)} left)", "yellow")
    if len(row.requests) > 1:
        note.append(f" (+{len(row.requests) - 1} more)", "dim")
    options = [Text(f"pad {pad}: {option}", INKS["lilac"]) for pad, option in enumerate(offered.options, 5)]
    return [note, *options]


def _duration(seconds: int) -> str:
    return f"{seconds}s" if seconds < 60 else f"{seconds // 60}m{seconds % 60:02}s"
