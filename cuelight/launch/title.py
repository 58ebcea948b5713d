"""The title of a launcher's terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cuelight.outlet import Outlet
from cuelight.protocol import wire
from scenes.words.masking import masked
from scenes.words.text import LONGEST_LABEL, one_line

LONGEST_TITLE = 700  # room for a name and a whole summary
_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;0t", "\x1b[23;0t"


@contextmanager
def titled(label: str) -> Iterator[Callable[[wire.RowUpdate | None], None]]:
    shown, terminal = "", Outlet(1)
    label = one_line(label, LONGEST_LABEL)

    def show(row: wire.RowUpdate | None) -> None:
        nonlocal shown
        title = f"[{row.place} {row.accent}] {row.name or label}" if row else label
        title += f" — {masked(row.brief or row.asking)}" if row and row.asking else ""
        if title != shown:
            shown = title
            terminal.write(f"\x1b]2;{one_line(title, LONGEST_TITLE)}\x07")

    terminal.write(_SAVE_TITLE)
    try:
        yield show
    finally:
        terminal.write(f"\x1b]2;\x07{_RESTORE_TITLE}")  # a terminal that saves no titles is left with none
        terminal.close()
