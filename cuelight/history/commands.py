"""`cuelight recap` and `cuelight show`. On the daemon's machine, both work without it."""

import gc
import os
import re
import sys
import time
from typing import TypeVar

import msgspec

from cuelight import paths
from cuelight.errors import NoAnswer, NoDaemon, UsageError, UserError, remark
from cuelight.history import turn_files
from cuelight.history.lines import line_of
from cuelight.history.turn_files import Reader, StoredHead
from cuelight.protocol import client, greeting, replies, wire
from scenes import recap
from scenes.model import BUSY, WAITING
from scenes.names import JOINT
from scenes.recap import Entry
from scenes.screens import RequestText
from scenes.turns import result
from scenes.views import risks_in_words
from scenes.words.text import one_line

TIMEOUT = 10.0
LONGEST_LINE = 20_000

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}
_SPAN = r"(\d{1,9}(?:\.\d+)?)([smhdw])"

Reply = TypeVar("Reply", replies.Recap, replies.Shown)


def read_seconds(span: str) -> float:
    if not re.fullmatch(f"(?:{_SPAN})+", span):
        raise UsageError("--since: give a time such as 45m, 2h or 7d")
    return sum(float(count) * _UNITS[unit] for count, unit in re.findall(_SPAN, span))


def print_recap(socket: str | None = None, since: str = "24h", as_json: bool = False) -> None:
    """We read the files ourselves where we can, which spares the daemon."""
    seconds = read_seconds(since)
    gc.disable()  # A month has many objects, and none of them is garbage.
    now, is_here = time.time(), not greeting.remote_name()
    reply = _ask(socket, wire.RecapHello(seconds, reads_files=is_here, **greeting.origin()), replies.Recap)
    entries = reply.turns if reply else []
    entries = _with_stored(entries, now - seconds) if is_here else entries
    if as_json:
        print(msgspec.json.encode({"turns": entries}).decode())
        return
    needing = sum(bool(entry.needs) for entry in entries)
    lines = [f"{entry.row or '-':>3}  {_in_words(entry, now, is_short=True)}" for entry in entries]
    head = ["Needs you", *lines[:needing]] if needing else ["Nothing needs you."]
    rest = ["", "Also" if needing else "Turns", *lines[needing:]] if lines[needing:] else []
    print("\n".join([*head, *rest] if lines else ["Nothing needs you, and no turn has ended in that time."]))


def show(which: str | None = None, socket: str | None = None) -> None:
    reply = _ask(socket, wire.ShowHello(which, **greeting.origin()), replies.Shown)
    shown = reply or _stored(which)
    first, now = shown.entries[0], time.time()
    text = _request_in_words(shown.request) if shown.request else shown.result
    text = first.message if first.state in WAITING and not text else text
    lines = [_in_words(entry, now, is_short=False) for entry in shown.entries]
    print("\n".join([*lines, "", text.rstrip("\n")] if text.strip() else lines), flush=True)
    if reply and first.id and first.state not in BUSY:
        from cuelight.person import sign_of_an_agent

        if not sign_of_an_agent():
            client.send(paths.socket_path(socket), wire.SeenHello(first.id, **greeting.origin()), TIMEOUT)


def _ask(socket: str | None, hello: wire.Hello, shape: type[Reply]) -> Reply | None:
    """None if there is no daemon to ask."""
    try:
        reply = client.send(paths.socket_path(socket), hello, TIMEOUT)
    except (NoDaemon, NoAnswer) as error:
        if greeting.remote_name():
            raise
        reason = "no daemon is running" if isinstance(error, NoDaemon) else error
        remark(f"{reason}, so this has only what was stored")
        return None
    assert isinstance(reply, shape)
    return reply


def _with_stored(live: list[Entry], since: float) -> list[Entry]:
    reader = Reader(StoredHead)
    entries = recap.merged(live, reader.since(since), since)
    if reader.damaged:
        remark(f"skipped {reader.damaged} damaged {'line' if reader.damaged == 1 else 'lines'}")
    return entries


def _stored(which: str | None) -> replies.Shown:
    try:
        entry = recap.chosen(_with_stored([], 0), which)
    except LookupError as error:
        raise UserError(str(error)) from None
    stored = turn_files.find([entry.id or ""]).values()
    return replies.Shown([entry], "".join(result.whole(turn.result) for turn in stored))


def _in_words(entry: Entry, now: float, is_short: bool) -> str:
    """A file may have been edited, so its text is made safe again."""
    line = line_of(entry, now, is_short)
    line = line if line.isprintable() else one_line(line, LONGEST_LINE)  # A search of each line is slow.
    if not (risks := risks_in_words(entry.turn.risky if entry.turn else None)):
        return line
    risks = f"!! {one_line(risks, LONGEST_LINE)}"
    is_coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return line + JOINT + (f"\x1b[1;31m{risks}\x1b[0m" if is_coloured else risks)


def _request_in_words(request: RequestText) -> str:
    parts = [request.heading, request.command, request.detail]
    for question in request.form:
        options = (": ".join(filter(None, (each.label, each.description))) for each in question.options)
        parts += [question.text, "\n".join(f"{at}. {option}" for at, option in enumerate(options, 1))]
    return "\n\n".join(filter(None, parts))
