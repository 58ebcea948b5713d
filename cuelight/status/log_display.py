"""`cuelight log`."""

import sys
from collections import deque
from collections.abc import Iterable

import msgspec

from cuelight.decision_log import Entry, Reader
from cuelight.errors import remark


def show_log(as_json: bool, last: int | None, follow: bool, agent: str) -> None:
    def show(entries: Iterable[Entry]) -> bool:
        """Returns whether there were any."""
        entry = None
        for entry in entries:
            print(msgspec.json.encode(entry).decode() if as_json else entry.in_words(), flush=follow)
        return entry is not None

    reader = Reader()
    past = (entry for entry in reader.past(goes_on=follow) if entry.is_about(agent))
    has_shown = show(past if last is None else deque(past, min(last, sys.maxsize)))
    if reader.damaged:
        remark(f"skipped {reader.damaged} damaged {'line' if reader.damaged == 1 else 'lines'}")
    elif not (has_shown or as_json or follow or last == 0):
        print("No decisions of that agent." if agent else "No decisions yet.")
    if follow:
        show(entry for entry in reader.future() if entry.is_about(agent))
