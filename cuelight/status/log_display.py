"""`cuelight log`."""

from collections.abc import Iterable

import msgspec

from cuelight.decision_log import Entry, Reader
from cuelight.errors import remark


def show_log(as_json: bool = False, last: int | None = None, follow: bool = False, agent: str = "") -> None:
    def show(entries: Iterable[Entry]) -> bool:
        """Returns whether there were any."""
        entry = None
        for entry in entries:
            print(msgspec.json.encode(entry).decode() if as_json else entry.in_words(), flush=follow)
        return entry is not None

    reader = Reader()
    last = 10 if follow and last is None else last
    has_shown = show(reader.past(agent, last, goes_on=follow))
    if reader.damaged:
        remark(f"skipped {reader.damaged} damaged {'line' if reader.damaged == 1 else 'lines'}")
    elif not (has_shown or as_json or follow or last == 0):
        print("No decisions of that agent." if agent else "No decisions yet.")
    if follow:
        show(entry for entry in reader.future() if entry.is_about(agent))
