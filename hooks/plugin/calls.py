"""A call that has run, in the terms of a turn's record."""

from hooks.requests.wording import Wording
from scenes.messages import Ran
from scenes.words.presenting import names_own_files


def ran(words: Wording, asked: bool | None, failed: bool = False) -> list[Ran]:
    """`words` are those of the request that it would have made. Most calls leave nothing to tell."""
    found = words.risks
    if words.command:
        return [Ran(words.command, failed=failed, asked=asked, hold=bool(found))]
    if asked is False and (found or names_own_files(words.subject)):
        return [Ran(words=f"{'; '.join(found)}: {words.subject}".removeprefix(": "), hold=True)]
    return []
