"""The legend, drawn for a terminal: each row in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.padding import Padding
from rich.text import Text

from scenes.model import BUSY, State
from scenes.names import shortened
from scenes.views import RowView, doubt, risks_in_words
from surface import phrases
from surface.phrases import fitted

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
LEAST_WORDS = 12  # characters; with less room than this, a prompt or a message is left out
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
_LEAST_NEEDED_COLUMNS = (5, 3)  # the facts, and the time


@dataclass
class Legend:
    """For `cuelight status`, which has room for everything."""

    rows: Sequence[RowView]
    now: float  # seconds since the epoch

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
            yield from (Padding(note, (0, 0, 0, 5), expand=False) for note in notes(row, self.now))


def notes(row: RowView, now: float) -> list[Text]:
    """What a row asks, does or has done, with nothing left out."""
    lines = [
        *(_request(row) if row.asking else _doing(row, now)),
        Text(risks_in_words(row.turn.risky if row.turn else ()), _risk_style(row)),
        *(Text(f"pad {pad}: {cue}", INKS["teal"]) for pad, cue in enumerate(row.cues, 5) if row.selected),
        Text(" · ".join(phrases.window_in_words(window, now) for window in row.quota or ()), "dim"),
    ]
    return [line for line in lines if line]


def _doing(row: RowView, now: float) -> list[Text]:
    return [
        Text(row.activity or ""),
        Text(_steps(row), "blue"),
        Text(" · ".join(_turn(row, now))),
        Text(row.message, "dim"),
        *(Text(trouble, "yellow") for trouble in _troubles(row, now)),
        Text((row.unheard or "") if row.looks_unheard else doubt(row), "yellow"),
    ]


def _request(row: RowView) -> list[Text]:
    if (offered := row.offered) is None:
        return [Text.assemble(row.brief, (" (answer at the keyboard)", "dim"))]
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


def beside_pads(row: RowView, names: Sequence[str], width: int, lines: int, now: float) -> list[Text]:
    """A row in one line or two, whatever that leaves out. `names` are those that it must be told from."""
    room = width // 2 if lines > 1 else width // 3
    name = Text(fitted(shortened(row.name, room, names), room), "bold")
    name.stylize("reverse" if row.selected else "")
    if lines == 1:
        gist = _gist(row, width - name.cell_len - 1, now) or _state(row, is_short=True)
        return [_followed_by(Text(" ").join([name, gist]), [_unsupervised(row)], width)]
    left = row.offered and row.offered.seconds_left
    time = Text(f"{_duration(left)} left", "yellow") if left else _time(row)
    heading = Text("  ").join([name, _state(row, is_short=True)])
    return [
        _followed_by(heading, [time, _unsupervised(row), *_facts(row)], width),
        Text(fitted(row.unheard or "", width), "yellow") if row.looks_unheard else _gist(row, width, now),
    ]


def choices_in(row: RowView, width: int, lines: int) -> list[Text]:
    """Its options, or else its cues with the mode that they would run in. None is missing."""
    choices, ink = (row.offered.options, "lilac") if row.offered else (row.cues, "teal")
    cells = [f"{pad}:{words}" for pad, words in enumerate(choices, 5)]
    mode = ("unsupervised" if row.unsupervised else phrases.mode_in_words(row)) if row.cues else ""
    mode = fitted(mode, width // 3)
    in_line, room = max(1, ceil(len(cells) / lines)), width + 1 - bool(mode) - cell_len(mode)
    groups = (cells[at : at + in_line] for at in range(0, len(cells), in_line))
    fitting = ([*phrases.fitted_together(each, room - len(each)), mode] for each in groups)
    return [Text(" ".join(each).rstrip(), INKS[ink]) for each in fitting]


def _followed_by(line: Text, extras: list[Text], width: int) -> Text:
    for extra in extras:
        if extra and line.cell_len + 2 + extra.cell_len <= width:
            line.append("  ").append(extra)
    return line


def _gist(row: RowView, width: int, now: float) -> Text:
    offered = row.offered
    if row.asking:
        mark = "keyboard: " if offered is None else "hold: " if offered.hold else ""
        return Text.assemble((mark, "bold red" if offered else "dim"), fitted(row.brief, width - len(mark)))
    if trouble := doubt(row) or next(iter(_troubles(row, now)), ""):
        return Text(fitted(trouble, width), "yellow")
    if row.turn and row.turn.ended and row.state not in BUSY:
        return _outcome(row, width, now)
    steps = _steps(row) if row.state is State.RUNNING else ""
    if steps and row.activity:
        plan = Text(steps, "blue")
        plan.truncate(max(width // 4, width - cell_len(row.activity) - 3), overflow="ellipsis")
        return Text.assemble(plan, " · ", fitted(row.activity, width - plan.cell_len - 3))
    style = "blue" if steps else "" if row.activity else "dim"
    return Text(fitted(steps or row.activity or row.message, width), style)


def _outcome(row: RowView, width: int, now: float) -> Text:
    """What needs the user comes first. The turn's line gives up its prompt before anything else."""
    assert row.turn
    if row.needs and row.turn.risky:
        risks = Text(risks_in_words(row.turn.risky), _risk_style(row))
        risks.truncate(width, overflow="ellipsis")
        return risks
    if row.message and (row.turn.asks or row.state is State.ERROR):
        return Text(fitted(row.message, width))
    parts = list(map(Text, _turn(row, now)))
    room = width - sum(part.cell_len + 3 for part in parts[1:])
    if row.turn.prompt and room < min(LEAST_WORDS, parts[0].cell_len):
        del parts[0]
    elif row.turn.prompt:
        parts[0].truncate(room, overflow="ellipsis")
    line = Text(" · ").join(parts)
    if row.message and width - line.cell_len >= LEAST_WORDS:
        line.append(" · ").append(row.message, "dim")
    line.truncate(width, overflow="ellipsis")
    return line


def _turn(row: RowView, now: float) -> list[str]:
    return phrases.turn_in_words(row.turn, row.ending or row.state, now) if row.turn else []


def _troubles(row: RowView, now: float) -> list[str]:
    undelivered = [f"not sent: {row.undelivered}"] if row.undelivered else []
    return [*undelivered, *([phrases.stall_in_words(row.stalled, now)] if row.stalled else [])]


def _risk_style(row: RowView) -> str:
    return "bold red" if row.needs or row.state in BUSY else "dim"


def _unsupervised(row: RowView) -> Text:
    return Text("unsupervised" * row.unsupervised, "bold magenta")


def _cells(row: RowView) -> list[Text]:
    return [
        Text(f"{'>' if row.selected else ' '} {row.place} {row.accent}", INKS[row.accent.lower()]),
        Text(row.name, "bold"),
        _state(row),
        _time(row),
        _unsupervised(row),
        Text(" · ", "dim").join(_facts(row)),
    ]


def _state(row: RowView, is_short: bool = False) -> Text:
    words = row.state_in_words.replace("waiting for", "needs") if is_short else row.state_in_words
    if row.looks_unheard or words == "stalled":
        return Text(words, "yellow")
    is_seen = row.state is State.ERROR and not row.needs
    return Text(words, "green" if row.unread else "dim red" if is_seen else _STATE_STYLES[row.state])


def _time(row: RowView) -> Text:
    seconds = row.running_seconds if row.waiting_seconds is None else row.waiting_seconds
    return Text("" if seconds is None else _duration(seconds))


def _facts(row: RowView) -> list[Text]:
    facts = [
        row.subagents and f"{row.subagents} subagent{'s' * (row.subagents > 1)}",
        row.context is not None and f"{row.context:.0%} context",
        row.mode and f"{row.mode} mode",
        row.kind,
    ]
    return [Text(fact, "dim") for fact in facts if fact]


def _steps(row: RowView) -> str:
    return row.progress.in_words() if row.progress else ""


def _duration(seconds: int) -> str:
    if seconds >= 3600:
        return f"{seconds // 3600}h{seconds // 60 % 60:02}m"
    return f"{seconds}s" if seconds < 60 else f"{seconds // 60}m{seconds % 60:02}s"
