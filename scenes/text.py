"""Text from agents, made safe to show: nothing in it moves a cursor, reorders a line or hides."""

import re
import unicodedata
from functools import cache
from itertools import chain, filterfalse

# Controls, format characters (bidirectional and zero-width), surrogates and line separators.
_INVISIBLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_THEIR_PLANES = (range(0x20000), range(0xE0000, 0xE1000))


def one_line(text: str, limit: int) -> str:
    return _visible(text, limit, {"\n": " ⏎ ", "\t": " "}, "… [cut]")


def block(text: str, limit: int) -> str:
    return _visible(text, limit, {}, f"\n… [cut at {limit:,} characters]")


def _visible(text: str, limit: int, spacing: dict[str, str], cut_mark: str) -> str:
    if len(text) <= limit and text.isprintable():
        return text
    shown = text[: limit + 1]
    # Nothing here takes a step of Python for each character, since 100,000 would hold up a press.
    for character, spelling in (spacing | {"\r": "\\r"}).items():
        shown = shown.replace(character, spelling)
    if not shown.replace("\n", "").replace("\t", "").isprintable():
        invisible, spellings = _spellings()
        parts = invisible.split(shown, maxsplit=limit // 4 + 1)  # each is spelled with four or more
        parts[1::2] = map(spellings.__getitem__, parts[1::2])
        shown = "".join(parts)
    return shown if len(shown) <= limit else shown[: max(0, limit - len(cut_mark))] + cut_mark


@cache
def _spellings() -> tuple[re.Pattern[str], dict[str, str]]:
    unprintable = filterfalse(str.isprintable, map(chr, chain(*_THEIR_PLANES)))
    invisible = [
        each for each in unprintable if unicodedata.category(each) in _INVISIBLE and each not in "\n\t"
    ]
    spellings = {character: character.encode("unicode_escape").decode() for character in invisible}
    return re.compile(f"([{_as_ranges(invisible)}])"), spellings


def _as_ranges(characters: list[str]) -> str:
    """A regular expression tries high characters one by one, so neighbours are joined."""
    ranges: list[list[str]] = []
    for character in characters:
        if ranges and ord(character) == ord(ranges[-1][1]) + 1:
            ranges[-1][1] = character
        else:
            ranges.append([character, character])
    return "".join(map("-".join, ranges))
