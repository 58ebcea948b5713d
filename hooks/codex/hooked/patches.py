"""Which files a patch changes, read as Codex reads it.

A header may be indented, except inside an update, where an indented line is a line of the file. A path
loses the space at its end, but none at its start. Codex itself refuses a patch that breaks its other rules.
"""

import re
from typing import NamedTuple

from hooks.requests.wording import Change

_SPACE = r"[^\S\n\x1c-\x1f]"  # Python counts those four controls as space, and Codex does not.
_HEADER = re.compile(
    rf"^({_SPACE}*+)\*\*\* (Add File|Update File|Delete File|Move to|Environment ID): (.*(?!{_SPACE}).)",
    re.MULTILINE,
)


class Patch(NamedTuple):
    changes: list[Change]
    environment: str | None  # the machine that it is for, if it names one


def read_patch(text: str) -> Patch:
    changes: list[Change] = []
    environment = None
    for indent, header, rest in _HEADER.findall(text):
        verb, path, moved_to = changes[-1] if changes else ("", "", None)
        if verb == "Update" and indent:
            continue
        if header == "Environment ID":
            environment = environment or rest.strip()
        elif header != "Move to":
            changes.append((header.split()[0], rest, None))
        elif verb == "Update" and moved_to is None:
            changes[-1] = verb, path, rest
    return Patch(changes, environment)
