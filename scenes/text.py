"""Text from agents, made safe to show: nothing in it moves a cursor, reorders a line or hides."""

import unicodedata
from itertools import filterfalse

# Controls, format characters (bidirectional and zero-width), surrogates and line separators.
_INVISIBLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def one_line(text: str, limit: int) -> str:
    return _visible(text, limit, {"\n": " ⏎ ", "\t": " "}, "… [cut]")


def block(text: str, limit: int) -> str:
    return _visible(text, limit, {"\n": "\n", "\t": "\t"}, f"\n… [cut at {limit:,} characters]")


def _visible(text: str, limit: int, spacing: dict[str, str], cut_mark: str) -> str:
    shown = text[: limit + 1]
    if not shown.isprintable():
        # One step for each distinct character, because a step for each of 100,000 would hold up a press.
        for character in filterfalse(str.isprintable, set(shown)):
            if unicodedata.category(character) in _INVISIBLE:
                spelling = spacing.get(character) or character.encode("unicode_escape").decode()
                shown = shown.replace(character, spelling)[: limit + 1]
    return shown if len(shown) <= limit else shown[: max(0, limit - len(cut_mark))] + cut_mark
