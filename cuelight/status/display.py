"""`cuelight status`, in each of its forms."""

import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from cuelight.errors import UserError
from cuelight.protocol import client
from cuelight.protocol.wire import Snapshot
from cuelight.status import lines
from scenes.words.text import one_line

if TYPE_CHECKING:
    from rich.console import RenderableType

POLL = 0.5

Form = Callable[[Snapshot], str]


def as_json(snapshot: Snapshot) -> str:
    fields = msgspec.structs.asdict(snapshot)
    return msgspec.json.encode(fields).decode()


def show(socket: Path, form: Form | None) -> None:
    try:
        snapshot = client.status(socket)
    except UserError:
        if form is not lines.for_tmux_bar:
            raise
        print(lines.NO_DAEMON)  # tmux shows no errors, and an empty bar would say that nobody waits
        return
    if form:
        print(form(snapshot))
        return
    from rich.console import Console

    Console(width=None if sys.stdout.isatty() else 1000).print(_drawn(snapshot))


def watch(socket: Path, form: Form | None) -> None:
    last = None
    if form:
        for news in _poll(socket):
            lost = msgspec.json.encode({"error": news}).decode() if form is as_json else lines.NO_DAEMON
            if (text := lost if isinstance(news, str) else form(news)) != last:
                print(last := text, flush=True)
        return
    from rich.live import Live
    from rich.text import Text

    with Live(auto_refresh=False, screen=True) as live:
        for news in _poll(socket):
            picture = Text(news) if isinstance(news, str) else _drawn(news)
            # The same status reads differently as its turns grow older.
            text = "".join(part.text for part in live.console.render(picture))
            if text != last and live.console.is_terminal:
                live.update(picture, refresh=True)
            elif text != last:
                live.console.print(picture)
            last = text


def _poll(socket: Path) -> Iterator[Snapshot | str]:
    while True:
        try:
            yield client.status(socket)
        except UserError as error:
            yield str(error)
        time.sleep(POLL)


def _drawn(snapshot: Snapshot) -> "RenderableType":
    from rich.console import Group
    from rich.text import Text

    from surface.legend import Legend

    has_units = sum(each.kind == "midi" for each in snapshot.surfaces) > 1
    names = [
        f"{each.name} ({each.port if has_units and each.kind == 'midi' else each.kind})"
        for each in snapshot.surfaces
    ]
    way = "run `cuelight reclaim` or" if snapshot.released or snapshot.yielded else "plug in a device, or run"
    surfaces = ", ".join(names) or f"none; {way} `cuelight pad`"
    surfaces += "; a push calls the phone" if snapshot.daemon and snapshot.daemon.phone_on_call else ""
    surfaces += f"; showing page {snapshot.page}" if snapshot.page > 1 else ""
    mismatch = client.other_version(snapshot)
    problems = [*([mismatch.line] if mismatch else []), *snapshot.problems]
    notes = [Text(one_line(problem, 800), "yellow") for problem in problems]
    return Group(
        Legend(snapshot.sessions, time.time()),
        Text(),
        Text(one_line(f"Surfaces: {surfaces}", 600), "dim"),
        *notes,
    )
