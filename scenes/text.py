"""Text from agents, made safe to show: nothing in it moves a cursor, reorders a line or hides."""

import re
import unicodedata

_NOT_PLAIN_ASCII = re.compile(r"[^ -~]")
# Controls, format characters (bidirectional and zero-width), surrogates and line separators.
_INVISIBLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def one_line(text: str, limit: int) -> str:
    return _visible(text, limit, {"\n": " ⏎ ", "\t": " "}, "… [cut]")


def block(text: str, limit: int) -> str:
    return _visible(text, limit, {"\n": "\n", "\t": "\t"}, f"\n… [cut from {len(text):,} characters]")


def _visible(text: str, limit: int, spacing: dict[str, str], cut_mark: str) -> str:
    def spell(match: re.Match[str]) -> str:
        character = match.group()
        if character in spacing:
            return spacing[character]
        if unicodedata.category(character) in _INVISIBLE:
            return character.encode("unicode_escape").decode()
        return character

    shown = _NOT_PLAIN_ASCII.sub(spell, text[: limit + 1])
    return shown if len(shown) <= limit else shown[: max(0, limit - len(cut_mark))] + cut_mark
