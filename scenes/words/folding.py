"""Folds the inert text of a command: the middle of a long string or here-document that nothing runs.

A quick search proposes what to fold, and is not trusted. The command is then parsed with and without those
parts. It must read the same both ways, apart from words that `inert.py` knows to be only text.
"""

import re
from collections.abc import Iterator

from scenes.hold import LONGEST_SCRIPT
from scenes.hold.budget import Budget, OverBudget
from scenes.hold.command import Command
from scenes.hold.inert import inert_texts
from scenes.hold.shell import parsed_commands
from scenes.words.text import fold_mark

SHORTEST_FOLD = 40  # characters
ROOMY, TIGHT = (50, 20), (16, 0)  # how many stay before and after a fold

Span = tuple[int, int]

_TEXTS = re.compile(
    r"""<<-?[ \t]*+(?P<quote>['"\\]?)(?P<end>\w++)[^\n]*+\n(?P<document>.*?)(?:\n\t*+(?P=end)$|\Z)"""
    r"""|"\$\(|\)"|\\.|'(?P<single>[^']*+)'?|"(?P<double>(?>[^"\\]++|\\.)*+)"?""",
    re.DOTALL | re.MULTILINE,
)
_UP_TO_AN_EXPANSION = re.compile(r"(?>[^\\$`]++|\\.)++", re.DOTALL)
_WORKS_ON_A_VARIABLE = re.compile(r"\$\{(?!\w++\})|\$\[")  # as `${x:=text}` does
_SPACE = re.compile(r"\s")
# Its spaces split the word, and so change the parse, if the place turns out not to be quoted.
_PROBE = " \ue000{}\ue001 "
_PROBED = re.compile("\ue000([0-9]{1,4})\ue001")


def folded(script: str, kept: tuple[int, int] = ROOMY) -> str:
    # `$_` brings back the last argument of the command before.
    if len(script) > LONGEST_SCRIPT or "\ue000" in script or re.search(r"\$\{?_\b", script):
        return script
    try:
        spans = _inert_spans(script, kept, Budget())
    except OverBudget:
        return script
    return _replaced(script, spans, [fold_mark(end - start) for start, end in spans])


def _inert_spans(script: str, kept: tuple[int, int], budget: Budget) -> list[Span]:
    if not (spans := list(_proposals(script, kept, budget))):
        return []
    probes = [_PROBE.format(number) for number in range(len(spans))]
    whole, probed = (parsed_commands(each, budget) for each in (script, _replaced(script, spans, probes)))
    if not (whole and probed and len(whole) == len(probed) and all(map(_read_alike, whole, probed))):
        return []
    numbers = {int(number) for text in inert_texts(probed, budget) for number in _PROBED.findall(text)}
    return [spans[number] for number in sorted(numbers)]


def _proposals(script: str, kept: tuple[int, int], budget: Budget) -> Iterator[Span]:
    budget.spend(len(script) / 25)
    for found in _TEXTS.finditer(script):
        budget.spend(1)
        if not found.lastgroup:
            continue
        runs = [found.span(found.lastgroup)]
        if not (found.lastgroup == "single" or found["quote"]):
            if _WORKS_ON_A_VARIABLE.search(found[0]):
                continue
            budget.spend(found[0].count("$") + found[0].count("`"))
            runs = [run.span() for run in _UP_TO_AN_EXPANSION.finditer(script, *runs[0])]
        for start, end in runs:
            if end - start >= SHORTEST_FOLD + sum(kept):
                yield _middle(script, start, end, *kept)


def _middle(script: str, start: int, end: int, kept_before: int, kept_after: int) -> Span:
    """What stays after the fold starts with a whole word, so that a secret is never parted from its name."""
    before = script[start : start + kept_before].rstrip("\\")
    space = _SPACE.search(script, end - kept_after, end)
    return start + len(before), space.start() if space else end


def _read_alike(whole: Command, probed: Command) -> bool:
    shapes = [(len(each.words), len(each.documents), each.redirections) for each in (whole, probed)]
    pairs = zip(whole.words + whole.documents, probed.words + probed.documents, strict=True)
    return shapes[0] == shapes[1] and all(one == other or _PROBED.search(other) for one, other in pairs)


def _replaced(script: str, spans: list[Span], marks: list[str]) -> str:
    for (start, end), mark in reversed(list(zip(spans, marks, strict=True))):
        script = script[:start] + mark + script[end:]
    return script
