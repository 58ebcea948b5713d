"""An agent's final answer. Its end matters most, since that is where it says what it needs."""

import re

from scenes.model import LONGEST_DETAIL, LONGEST_SUMMARY, Record, State
from scenes.words.text import block, one_line

CUT_MARK = f"[cut: only the last {LONGEST_DETAIL:,} characters are kept] …\n"
LONGEST_END = LONGEST_SUMMARY // 2 - 10
LONGEST_SPELLING = 10  # of one character that cannot be shown as it is

_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
_LIST_ITEM = re.compile(r"\s*(?:[-*+•]|\w{1,2}[.)])\s")
_CODE = re.compile(r"`[^`]*`")
_QUESTION = re.compile(r"[?؟](?=[\s*_)\"'”]|$)|\uff1f")  # The last is the full-width question mark.


def within_limit(text: str) -> str:
    """Past the limit we keep its end, and say so."""
    if len(text) <= LONGEST_DETAIL:
        return text
    end = text[len(CUT_MARK) - LONGEST_DETAIL :]
    return CUT_MARK + end.lstrip(" ")  # Spaces may stand for an earlier cut.


def whole(text: str) -> str:
    """With its lines, and safe to show."""
    return within_limit(block(within_limit(text), LONGEST_SPELLING * LONGEST_DETAIL))


def last_paragraph(shown: str) -> str:
    """One line of what `whole` has returned."""
    line = one_line(_paragraphs(shown)[-1], LONGEST_SPELLING * LONGEST_SUMMARY)
    return line if len(line) <= LONGEST_SUMMARY else f"[cut] …{line[7 - LONGEST_SUMMARY :]}"


def both_ends(text: str) -> str:
    """One line of a message. If it is long, an error says most in its first line and a log in its last."""
    first, _, rest = text.strip().partition("\n")
    if len(text) <= LONGEST_SUMMARY or "\n" not in rest:
        return one_line(text, LONGEST_SUMMARY)
    ends = (one_line(each.strip(), LONGEST_END) for each in (first, rest.rpartition("\n")[2]))
    return " ⏎ … ⏎ ".join(ends)


def line_of(record: Record) -> str:
    """An answer says what it needs at its end."""
    return (last_paragraph if record.state is State.SUCCESS else both_ends)(record.result)


def ends_on_a_question(shown: str) -> bool:
    """The options that follow a question belong to it."""
    paragraphs = _paragraphs(shown)
    while len(paragraphs) > 1 and _LIST_ITEM.match(paragraphs[-1]) and not _asks(paragraphs[-1]):
        paragraphs.pop()
    return _asks(paragraphs[-1])


def _asks(paragraph: str) -> bool:
    return not paragraph.endswith("```") and bool(_QUESTION.search(_CODE.sub("code", paragraph)))


def _paragraphs(shown: str) -> list[str]:
    """Only the last few. There is always one."""
    return [each.strip() for each in _BLANK_LINE.split(shown.rstrip()[-3 * LONGEST_SUMMARY :])]
