"""Text from agents, made safe to show: nothing in it moves a cursor, reorders a line or hides."""

import unicodedata
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

LONGEST_LABEL = 80

_CONTROLS = r"\p{Control}\p{Format}\p{Surrogate}\p{Line_Separator}\p{Paragraph_Separator}"
# Unicode counts the blank Braille pattern and the null notehead as symbols, so no property says that they
# have no ink. To call them by name would load a megabyte of names.
_BLANKS = "\u2800\U0001d159"
# A variation selector stays where it picks the look of an emoji, a keycap or an ideograph.
_VARIATIONS = (
    r"[\p{Emoji}--\p{ASCII}][\ufe0e\ufe0f]",
    r"\p{Emoji}\ufe0f(?=\u20e3)",
    r"\p{Unified_Ideograph}[\U000e0100-\U000e01ef]",
)
_INVISIBLE = (
    rf"([[{_CONTROLS}\p{{Default_Ignorable_Code_Point}}{_BLANKS}]--[\n\t]])(?<!{'|'.join(_VARIATIONS)})"
)


def one_line(text: str, limit: int) -> str:
    return _visible(text, limit, {"\n": " ⏎ ", "\t": " "}, "… [cut]")


def block(text: str, limit: int) -> str:
    return _visible(text, limit, {}, _cut_mark(limit))


def with_spaces_spelled(command: str, limit: int) -> str:
    """A shell does not split at a no-break space or its like, so `ls #` with one starts no comment."""
    command = command[: limit + 1]
    for space in "" if command.isascii() else _unusual_spaces():
        command = command.replace(space, _spelling(space))
    return command


def cut(shown: str, limit: int) -> str:
    """A shorter `block` of text that is already safe, without the cost of searching it again."""
    return _within(shown, limit, _cut_mark(limit))


def fold_mark(characters: int) -> str:
    return f"…[{characters:,} characters folded]…"


def without_middle(text: str, limit: int) -> str:
    """For a path, a host or a name, whose end says the most about it."""
    if len(text) <= limit:
        return text
    half = (limit - 1) // 2
    return f"{text[:half]}…{text[len(text) - half :]}"


def fits_one_line(text: str, limit: int) -> bool:
    return len(text) <= limit and len(one_line(text, limit + 1)) <= limit


def was_cut(shown: str, limit: int) -> bool:
    """For what `block` has returned. Text that was cut fills the limit."""
    return len(shown) == limit and shown.endswith(_cut_mark(limit))


def _cut_mark(limit: int) -> str:
    return f"\n… [cut at {limit:,} characters]"


def _visible(text: str, limit: int, spacing: dict[str, str], cut_mark: str) -> str:
    if len(text) <= limit and text.isascii() and text.isprintable():
        return text
    shown = text[: limit + 1]
    # Nothing here takes a step of Python for each character, since 100,000 would hold up a press.
    for character, spelling in (spacing | {"\r": "\\r"}).items():
        shown = shown.replace(character, spelling)
    if _may_hide_something(shown):
        parts = _invisible().split(shown, maxsplit=limit // 4 + 1)  # A spelling has at least 4 characters.
        parts[1::2] = map(_spelling, parts[1::2])
        shown = "".join(parts)
    return _within(shown, limit, cut_mark)


def _may_hide_something(text: str) -> bool:
    """Most text is spared the search, which is slow to load. Only these kinds are printable but invisible."""
    if not text.replace("\n", "").replace("\t", "").isprintable():
        return True
    unusual = "" if text.isascii() else set(text)
    return any(each in _BLANKS or unicodedata.category(each) in ("Mn", "Lo") for each in unusual)


def _within(shown: str, limit: int, cut_mark: str) -> str:
    return shown if len(shown) <= limit else shown[: max(0, limit - len(cut_mark))] + cut_mark


def warm_up() -> None:
    """Loads now what only some text needs."""
    _invisible()


@cache
def _invisible() -> "regex.Pattern[str]":
    import regex  # most commands never meet such text, and are spared the import

    return regex.compile(_INVISIBLE, regex.VERSION1)


@cache
def _unusual_spaces() -> str:
    candidates = map(chr, range(0x80, 0x3001))  # U+3000 is the last in Unicode
    return "".join(each for each in candidates if unicodedata.category(each) == "Zs")


@cache
def _spelling(character: str) -> str:
    return character.encode("unicode_escape").decode()
