"""The whole status, drawn for a terminal."""

import io
import time

from rich.console import Console, Group
from rich.text import Text

from cuelight.protocol import starting
from cuelight.protocol.replies import Snapshot
from cuelight.protocol.wire import Screen
from scenes.words.text import one_line
from surface.legend import Legend


def as_text(snapshot: Snapshot, screen: Screen) -> str:
    text = io.StringIO()
    is_terminal = screen.is_terminal or None  # Otherwise the variables decide.
    console = Console(file=text, width=screen.width, force_terminal=is_terminal, _environ=screen.variables)
    console.print(drawn(snapshot))
    return text.getvalue()


def drawn(snapshot: Snapshot) -> Group:
    has_units = sum(each.kind == "midi" for each in snapshot.surfaces) > 1
    names = [
        f"{each.name} ({each.port if has_units and each.kind == 'midi' else each.kind})"
        for each in snapshot.surfaces
    ]
    way = "run `cuelight reclaim` or" if snapshot.released or snapshot.yielded else "plug in a device, or run"
    surfaces = ", ".join(names) or f"none; {way} `cuelight pad`"
    surfaces += "; a push calls the phone" if snapshot.daemon and snapshot.daemon.phone_on_call else ""
    surfaces += f"; showing page {snapshot.page}" if snapshot.page > 1 else ""
    mismatch = starting.other_version(snapshot)
    problems = [*([mismatch.line] if mismatch else []), *snapshot.problems]
    notes = [Text(one_line(problem, 800), "yellow") for problem in problems]
    return Group(
        Legend(snapshot.sessions, time.time()),
        Text(),
        Text(one_line(f"Surfaces: {surfaces}", 600), "dim"),
        *notes,
    )
