"""A shell command in fewer words, for where there is little room."""

import re
from contextlib import suppress

from scenes.hold import LONGEST_SCRIPT
from scenes.hold.budget import Budget, OverBudget
from scenes.hold.literal import literal_words

LONGEST_UNWRAPPED = 2000  # The board is sent no more of a running command.

# Only a system shell with one literal argument. Anything else around it is part of what would run.
_WRAPPED = re.compile(
    r"(?:(?:/usr|/usr/local|/opt/homebrew)?/bin/)?(?:ba|da|z)?sh -l?c "
    r"""((?>'[^']*'|"(?>[^"\\$`]|\\["\\])*+"|\\'|[\w./=:,+@%-])++)""",
    re.ASCII,
)


def own_words(command: str) -> str:
    """`/bin/bash -lc 'make test'` is `make test`."""
    if len(command) <= LONGEST_SCRIPT and (wrapped := _WRAPPED.fullmatch(command)):
        with suppress(OverBudget):
            return "".join(literal_words(wrapped[1], Budget()) or ()) or command
    return command
