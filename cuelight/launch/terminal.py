"""The launcher's terminal: where it is, and its title."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from cuelight import wire
from cuelight.settings import PLACEHOLDER
from scenes.model import LONGEST_LABEL, Terminal
from scenes.text import one_line

LONGEST_TITLE = 160
_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;0t", "\x1b[23;0t"


def locate(go_there: Sequence[str]) -> Terminal:
    names = {name for argument in go_there for name in PLACEHOLDER.findall(argument)}
    return Terminal(
        tmux_socket=os.environ.get("TMUX", "").rsplit(",", 2)[0],
        tmux_pane=os.environ.get("TMUX_PANE", ""),
        tty=next((os.ttyname(descriptor) for descriptor in range(3) if os.isatty(descriptor)), ""),
        variables={name: os.environ[name] for name in names if name in os.environ},
    )


@contextmanager
def titled(label: str) -> Iterator[Callable[[wire.RowUpdate | None], None]]:
    shown = ""
    label = one_line(label, LONGEST_LABEL)  # a new row goes by its id until the daemon has read this

    def show(row: wire.RowUpdate | None) -> None:
        nonlocal shown
        title = f"[{row.place} {row.accent}] {label or row.label}" if row else label
        title += f" — {row.asking}" if row and row.asking else ""
        if title != shown:
            shown = title
            _write(f"\x1b]2;{one_line(title, LONGEST_TITLE)}\x07")

    _write(_SAVE_TITLE)
    try:
        yield show
    finally:
        _write(f"\x1b]2;\x07{_RESTORE_TITLE}")  # a terminal that saves no titles is left with none


def _write(text: str) -> None:
    with suppress(OSError):  # the terminal has closed
        os.write(1, text.encode())
