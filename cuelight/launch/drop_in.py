"""Where a launcher's own options end, so that it can stand in for its agent under an alias."""

from collections.abc import Collection


def split(
    words: list[str], with_value: Collection[str], flags: Collection[str]
) -> tuple[list[str], list[str]]:
    """Returns our options, and the agent's arguments.

    Everything is the agent's from the first option that is not ours, or from `--`. Only a `--` that comes
    before all of the agent's words is ours. Without a later one, a prompt could become a flag.
    """
    ours: list[str] = []
    theirs: list[str] = []
    rest = list(words)
    while rest:
        if rest[0] == "--":
            return ours, theirs + rest if theirs else rest[1:]
        if rest[0] in with_value:
            ours += rest[:2]
            del rest[:2]
        elif rest[0].partition("=")[0] in with_value or rest[0] in flags:
            ours.append(rest.pop(0))
        elif rest[0].startswith("-"):
            break
        else:
            theirs.append(rest.pop(0))
    return ours, theirs + rest
