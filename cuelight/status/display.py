"""`cuelight status --watch`, and any status that the daemon has not put into words."""

import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from cuelight.errors import UserError
from cuelight.protocol import client
from cuelight.protocol.replies import Snapshot
from cuelight.protocol.wire import Screen
from cuelight.status import lines

POLL = 0.5


def show(socket: Path, form: str | None, screen: dict[str, object]) -> None:
    try:
        snapshot = client.status(socket)
    except UserError:
        if form != "tmux":
            raise
        print(lines.NO_DAEMON)  # tmux shows no errors, and an empty bar would say that nobody waits.
        return
    if form:
        print(lines.FORMS[form](snapshot))
        return
    from cuelight.status.picture import as_text

    print(as_text(snapshot, msgspec.convert(screen, Screen)), end="")


def watch(socket: Path, form: str | None) -> None:
    last = None
    if form:
        for news in _poll(socket):
            lost = msgspec.json.encode({"error": news}).decode() if form == "json" else lines.NO_DAEMON
            if (text := lost if isinstance(news, str) else lines.FORMS[form](news)) != last:
                print(last := text, flush=True)
        return
    from rich.live import Live
    from rich.text import Text

    from cuelight.status.picture import drawn

    with Live(auto_refresh=False, screen=True) as live:
        for news in _poll(socket):
            picture = Text(news) if isinstance(news, str) else drawn(news)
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
