"""`cuelight report`: a script's state and progress."""

import os
import re
from pathlib import Path

from msgspec.structs import asdict

from cuelight.errors import UserError, remark
from cuelight.protocol import client, greeting, wire
from scenes.messages import Progress
from scenes.model import BUSY, LONGEST_DETAIL, State

_COUNT = re.compile(r"\s*(-?\d{1,100})\s*/\s*(-?\d{1,100})\s*")


def read_progress(count: str | None, step: str) -> Progress:
    """Raises ValueError, with the reason."""
    if count is None:
        return Progress(step=step)
    if not (found := _COUNT.fullmatch(count)):
        raise ValueError("give two whole numbers, as in 2/5")
    return Progress(int(found[1]), int(found[2]), step)


def read_message(file: Path) -> str:
    """However long it is, we hold only its two ends. `-` is standard input."""
    with open(0 if file == Path("-") else file, encoding="utf-8", errors="replace") as source:
        start, end = source.read(LONGEST_DETAIL), ""
        while more := source.read(LONGEST_DETAIL):
            end = end[-LONGEST_DETAIL:] + more
    return (start + end).rstrip("\n")


def as_guest(socket: Path, progress: Progress) -> None:
    """The script may also be run with no launcher or no daemon, and must not fail for that."""
    try:
        lease = os.environ.get("CUELIGHT_LEASE", "")
        client.send(socket, wire.ProgressHello(within=lease, **asdict(progress), **greeting.origin()))
    except (UserError, OSError) as error:
        remark(f"the progress is not shown: {error}")


def for_row(
    socket: Path, row_id: str, state: str | None, label: str, message: str, progress: Progress | None
) -> None:
    client.ensure_daemon(socket)
    cwd = str(Path.cwd())
    hellos: list[wire.Hello] = []
    state = state or (State.RUNNING if label or message else None)
    if state:
        shown = None if state == "end" else State(state)
        hellos.append(wire.ReportHello(row_id, shown, label, cwd, message, **greeting.origin()))
    if progress:
        # Progress belongs to the turn that is under way, so it goes before a result and after a start.
        hello = wire.ProgressHello(row_id, cwd=cwd, **asdict(progress), **greeting.origin())
        hellos.insert(len(hellos) if state in BUSY else 0, hello)
    for each in hellos:
        client.send(socket, each)
