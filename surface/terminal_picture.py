"""An emulated device as lines of text, with each row's words beside its own pads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace
from rich.cells import chop_cells
from rich.color import Color, blend_rgb
from rich.console import Console, ConsoleOptions, RenderResult
from rich.style import Style
from rich.text import Text

from scenes.frame import RAIL, SCENE_COLUMN
from scenes.views import RowView
from surface import legend
from surface.emulator.device import Led, Place
from surface.phrases import mode_in_words

FIRST_LINE = 3  # of the top rail, counted from 1 as mouse reports do
SMALLEST = 44, 13

_RAIL_WORDS = {"approve": "yes", "reject": "no", "next": "next", "more": "pg", "retry": "try", "stop": "stop"}
_RAIL_KEYS = {"approve": "a", "reject": "r", "next": "n", "more": "m", "retry": "t", "stop": "s"}
# The first that fits is shown.
_HELPS = (
    (
        "Click a pad, or: 1-8 select a row, then a approve, A hold to approve, r reject,",
        "s stop, t retry, g go there, p peek, h j k l options or cues. n next, m more, q quit.",
    ),
    (
        "1-8 select  a approve  A hold  r reject  s stop  t retry",
        "n next  g go  p peek  hjkl options, cues  m more  q quit",
    ),
    ("1-8 row  a yes  A hold  r no  s stop  hjkl  n next  q quit",),
    ("1-8 row  a yes  A hold  r no  n next  q quit",),
)


class Words(NamedTuple):
    caption: str = ""
    rows: Sequence[RowView] = ()  # those on the page that the grid shows
    notes: Sequence[str] = ()
    other_pages: str = ""
    now: float = 0.0  # seconds since the epoch
    rail: Mapping[str, Place] = RAIL  # where its profile has put each button that it has


class Layout(NamedTuple):
    width: int
    height: int

    @property
    def fits(self) -> bool:
        return self.width >= SMALLEST[0] and self.height >= SMALLEST[1]

    @property
    def columns(self) -> int:
        """For one pad."""
        return 4 if self.width >= 100 else 3 if self.width >= 72 else 2

    @property
    def lines(self) -> int:
        """For one row."""
        return 2 if self.height >= 22 else 1

    def place_at(self, column: int, line: int) -> Place | None:
        x, (y, below) = (column - 1) // self.columns, divmod(line - FIRST_LINE, self.lines)
        is_on_a_control = not below and 0 <= min(x, y) <= max(x, y) <= 8 and (x, y) != (SCENE_COLUMN, 0)
        return (x, y) if is_on_a_control else None


@dataclass
class Picture:
    name: str
    leds: Mapping[Place, Led]
    words: Words
    layout: Layout

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if not self.layout.fits:
            yield Text("The pad needs {} columns and {} lines. Only q works until then.".format(*SMALLEST))
            return
        lines = self._grid()
        for line in [*lines, *self._foot(console, self.layout.height - len(lines))]:
            line.truncate(self.layout.width, overflow="ellipsis")
            yield line

    def _grid(self) -> list[Text]:
        columns, tall = self.layout.columns, self.layout.lines
        labels = _RAIL_WORDS if columns > 3 else _RAIL_KEYS
        rail = {x: labels[name] for name, (x, _) in self.words.rail.items()}
        lines = [Text(self.words.caption or f"{self.name} (emulated)", "bold")]
        lines.append(
            Text("".join(rail.get(x, "").center(columns - 1).ljust(columns) for x in range(8)), "dim")
        )
        rows, indent = {row.scene: row for row in self.words.rows}, 9 * columns + 2
        names = [row.name for row in rows.values()]
        for y in range(9):
            cells = [_cell(self.leds.get((x, y)), 0 in (y, 8 - x), columns - 1) for x in range(8 + bool(y))]
            if row := rows.get(y):
                words = legend.beside_pads(row, names, self.layout.width - indent, tall, self.words.now)
            else:
                words = [Text("" if y else self.words.other_pages, "dim"), Text()][:tall]
            mark = Text(f"{y or ' ' * (columns + 1)}{'>' if row and row.selected else ' '}", "dim")
            lines.append(Text(" ").join([*cells, mark]) + words[0])
            lines += [Text(" " * indent) + more for more in words[1:]]
        return lines

    def _foot(self, console: Console, room: int) -> list[Text]:
        """The selected row in full, then the notes. The keys always get the last line or two."""
        selected = next((row for row in self.words.rows if row.selected), None)
        request = _row_in(console, selected, self.layout.width, room - 1, self.words.now) if selected else []
        spare = max(1, room - max(1, len(request)))
        keys = next(
            each for each in _HELPS if len(each) <= spare and max(map(len, each)) <= self.layout.width
        )
        notes = [Text(note, "dim") for note in self.words.notes]
        return [*request, *notes][: room - len(keys)] + [Text(line, "dim") for line in keys]


def _row_in(console: Console, row: RowView, width: int, lines: int, now: float) -> list[Text]:
    """In full if it fits. Otherwise options or cues come first, since the gist is also beside its pads."""
    notes = legend.notes(row, now)
    if row.cues and (mode := mode_in_words(row)):
        notes.append(Text(mode, legend.INKS["teal"]))
    if not (text := Text("  ").join(notes)):
        return []
    chopped = list(text.divide(accumulate(map(len, chop_cells(text.plain, width)[:-1]))))
    for whole in list(text.wrap(console, width)), chopped:
        if len(whole) <= lines:
            return whole
    if choices := legend.choices_in(row, width, lines if row.offered else 1):
        rest = (
            _row_in(console, replace(row, cues=()), width, lines - 1, now) if row.cues and lines > 1 else []
        )
        return [*choices, *rest]
    chopped[lines - 1].pad_right(width, "…")  # The dots show that the text is cut.
    return chopped[:lines]


def _cell(led: Led | None, is_round: bool, width: int) -> Text:
    if led is None:
        return Text(("○" if is_round else "·").center(width), "dim")
    ink = Color.parse(legend.INKS.get(led.hue, "#c0c0c0")).get_truecolor()
    fade = {"bright": 0.0, "medium": 0.35, "dim": 0.6}[led.level]
    colour = Color.from_triplet(blend_rgb(ink, Color.parse("#202020").get_truecolor(), fade))
    return Text(("█" if led.motion == "steady" else "▓") * width, Style(color=colour))
