"""`doctor`'s checks of OpenCode."""

from collections.abc import Iterator

from hooks.install.checks import Check, Examination
from hooks.opencode.launch import switch_against_plugins


def check(examination: Examination) -> Iterator[Check]:
    if switch := switch_against_plugins([]):
        yield Check("opencode hooks", "broken", f"no plugin can load: {switch} is set", "unset it")
