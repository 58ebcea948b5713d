"""`cuelight report`. Scripts call it in loops, so it sends plain fields and does not load their types."""

import json
import os
import re
from pathlib import Path

from cuelight import paths
from cuelight.errors import NoDaemon, UsageError, UserError, remark
from cuelight.protocol import greeting
from cuelight.protocol.exchange import exchange, no_answer
from cuelight.protocol.greeting import Fields
from scenes.states import BUSY, State, check_progress


def report(
    state: str | None = None,
    *,
    row_id: str | None = None,
    label: str = "",
    message: str = "",
    message_file: str | None = None,
    progress: str | None = None,
    step: str | None = None,
    socket: str | None = None,
) -> None:
    steps = None if progress is None and step is None else _read_progress(progress, step or "")
    if state not in ("end", *State) and not (state is None and steps):
        raise UsageError(f"for the state, use one of {', '.join(State)}, end")
    if steps and state == "end":
        raise UsageError("a row that ends has no progress")
    if message and message_file:
        raise UsageError("give --message-file or --message, but not both")
    if row_id is None and steps and state in (None, State.RUNNING) and not (label or message or message_file):
        _as_guest(paths.socket_path(socket), steps)
    elif row_id and len(row_id) <= 256:
        message = message if message_file is None else _read_message(message_file)
        _for_row(paths.socket_path(socket), row_id, state, label, message, steps)
    else:
        raise UsageError("name the row with --id, in 1 to 256 characters")


def _read_progress(count: str | None, step: str) -> Fields:
    if count is None:
        return {"type": "progress", "step": step}
    if not (found := re.fullmatch(r"\s*(-?\d{1,100})\s*/\s*(-?\d{1,100})\s*", count)):
        raise UsageError("--progress: give two whole numbers, as in 2/5")
    done, total = map(int, found.groups())
    try:
        check_progress(done, total)
    except ValueError as error:
        raise UsageError(f"--progress: {error}") from None
    return {"type": "progress", "done": done, "total": total, "step": step}


def _read_message(file: str) -> str:
    """However long it is, we hold only its two ends. `-` is standard input."""
    from scenes.model import LONGEST_DETAIL

    with open(0 if file == "-" else file, encoding="utf-8", errors="replace") as source:
        start, end = source.read(LONGEST_DETAIL), ""
        while more := source.read(LONGEST_DETAIL):
            end = end[-LONGEST_DETAIL:] + more
    return (start + end).rstrip("\n")


def _as_guest(socket: Path, progress: Fields) -> None:
    """The script may also be run with no launcher or no daemon, and must not fail for that."""
    try:
        _send(socket, progress | {"within": os.environ.get("CUELIGHT_LEASE", "")})
    except (UserError, OSError) as error:
        remark(f"the progress is not shown: {error}")


def _for_row(
    socket: Path, row_id: str, state: str | None, label: str, message: str, progress: Fields | None
) -> None:
    row: Fields = {"id": row_id, "cwd": os.getcwd()}
    hellos: list[Fields] = []
    if state := state or (State.RUNNING if label or message else None):
        hellos.append(
            {"type": "report", "state": None if state == "end" else state, "label": label, "message": message}
        )
    if progress:
        # Progress belongs to the turn that is under way, so it goes before a result and after a start.
        hellos.insert(len(hellos) if state in BUSY else 0, progress)
    for hello in hellos:
        try:
            _send(socket, hello | row)
        except NoDaemon:
            from cuelight.protocol.starting import ensure_daemon

            ensure_daemon(socket)
            _send(socket, hello | row)


def _send(socket: Path, hello: Fields) -> None:
    try:
        reply = json.loads(exchange(socket, greeting.line(hello | greeting.origin())))
    except ValueError as error:
        raise no_answer(socket, error) from None
    match reply:
        case {"type": "error", "message": str(reason)}:
            raise UserError(reason)
