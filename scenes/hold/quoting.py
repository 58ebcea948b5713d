"""A word as its program receives it, without quotes and backslashes."""

import re

from scenes.hold.budget import Budget

_BARE_ESCAPE = re.compile(r"\\(?:\n|(.))")
_QUOTED_ESCAPE = re.compile(r'\\(?:\n|([$`"\\]))')
_C_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{1,2}|[0-7]{1,3}|.)")
_C_LETTERS = {"n": "\n", "t": "\t", "r": "\r"}


def unescape_bare(text: str, budget: Budget) -> str:
    return _unescape(_BARE_ESCAPE, text, budget)


def unescape_quoted(text: str, budget: Budget) -> str:
    """For the inside of double quotes."""
    return _unescape(_QUOTED_ESCAPE, text, budget)


def unescape_c(text: str, budget: Budget) -> str:
    """For the inside of $'...', and for what `printf` prints."""
    budget.spend(text.count("\\") + len(text) / 200)
    return _C_ESCAPE.sub(_c_character, text)


def _unescape(escape: re.Pattern[str], text: str, budget: Budget) -> str:
    if "\\" not in text:
        return text
    budget.spend(1 + text.count("\\") / 4 + len(text) / 200)
    return "".join(filter(None, escape.split(text)))


def _c_character(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    if len(code) > 1:
        return chr(int(code[1:], 16))
    return _C_LETTERS.get(code, code)
