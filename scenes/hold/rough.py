"""Commands from a text that does not parse: a broken script, another language, or prose.

A shell runs the lines before a syntax error, and another shell may see no error at all. Here quotes and
comments hide nothing, and every separator starts a command.
"""

import re

from scenes.hold.budget import Budget
from scenes.hold.command import Command

_SEPARATOR = re.compile(r"(\|\||\|&?\s*|[$<]\(|[;&()`\n])")
_REDIRECTION = re.compile(r"[<>]&|&>|>\||[<>]++(?!\()")
_QUOTED = re.compile(r"""'[^'\n]*+'|"[^"\n]*+\"""")
_NO_QUOTES = str.maketrans("", "", "'\"\\")


def rough_commands(script: str, budget: Budget) -> list[Command]:
    budget.spend(len(script) / 8 + sum(map(script.count, "'\"<>;&|()`\n")))
    joined = script.replace("\\\n", "")
    # A backslash joins no lines in a comment, and a quoted separator separates nothing. We cannot tell which
    # is the case, so we read the text each way.
    unseparated = _QUOTED.sub(lambda quoted: _SEPARATOR.sub(" ", quoted[0]), joined)
    readings = dict.fromkeys([script, joined, unseparated])
    commands = [command for reading in readings for command in _split(reading, budget)]
    if "<<" in script:  # Any line may belong to a here-document of any command.
        for command in commands:
            command.documents.append(script)
    return commands


def statements_in(code: str, budget: Budget) -> list[list[str]]:
    """The words of each statement, for code in any language."""
    budget.spend(len(code) / 25)
    pieces = _SEPARATOR.split(code.translate(_NO_QUOTES))[::2]
    budget.spend(len(pieces) / 2)
    return list(filter(None, map(str.split, pieces)))


def _split(script: str, budget: Budget) -> list[Command]:
    budget.spend(len(script) / 8)
    pieces = _SEPARATOR.split(_REDIRECTION.sub(" > ", script.replace("$'", "'").translate(_NO_QUOTES)))
    budget.spend(len(pieces))
    commands: list[Command] = []
    previous = Command()
    for separator, text in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        command = Command(words=text.split())
        if separator.startswith("|") and separator != "||":
            command.sources.append(previous)
        elif separator in ("$(", "<(", "`"):
            previous.sources.append(command)
        elif not command.words:
            continue
        elif not previous.words:  # This is the start of a group, as in `curl x | (sh)`.
            command.sources += previous.sources
        commands.append(command)
        previous = command
    return commands
