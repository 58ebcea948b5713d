"""Whether a command matches a hold pattern. When in doubt this says yes: a needless hold costs 800 ms.

`shell` turns a script into simple commands, with tree-sitter-bash (`parser`) or, if it does not parse, by a
`rough` reading. `programs` says what each command may run, `patterns` matches one, and `search` puts these
together. All of it is paid for from one `budget`, because it runs on the daemon's loop.

Every launcher imports this package for its defaults, so the rest is imported only when it is needed.
"""

from collections.abc import Sequence
from enum import Enum, auto

from scenes.hold.budget import OverBudget
from scenes.hold.defaults import DEFAULT_PATTERNS

__all__ = ["DEFAULT_PATTERNS", "Risk", "risk_of"]

LONGEST_SCRIPT = 32_000


class Risk(Enum):
    NONE = auto()
    MATCH = auto()
    UNREADABLE = auto()  # too long or too tangled to check


def risk_of(command: str, patterns: Sequence[str]) -> Risk:
    if not command or not patterns:
        return Risk.NONE
    if len(command) > LONGEST_SCRIPT:
        return Risk.UNREADABLE

    from scenes.hold.search import Search, sought_as_written

    search = Search(tuple(patterns), sought_as_written(tuple(patterns)))
    try:
        return Risk.MATCH if search.finds(command) else Risk.NONE
    except OverBudget:
        return Risk.UNREADABLE
