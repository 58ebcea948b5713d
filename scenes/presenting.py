"""A request as the board keeps it: safe to show, of bounded size, and with its need for a hold settled."""

from collections.abc import Sequence

from msgspec.structs import replace

from scenes.hold import Risk, risk_of
from scenes.model import LONGEST_DETAIL, MAX_OPTIONS, Request
from scenes.text import block, one_line

LONGEST_SUMMARY = 500

TOO_LONG = "Too long to show whole"
UNREADABLE = "Too long or tangled to check"


def warm_up(hold_patterns: Sequence[str]) -> None:
    """Loads the parser and builds the tables, which the first request would otherwise wait for."""
    presentable(Request("first", "\0", command="true"), hold_patterns)


def presentable(request: Request, hold_patterns: Sequence[str]) -> Request:
    text = request.detail or request.summary
    detail = block(text, LONGEST_DETAIL)
    # Spelling out escapes makes text longer, so it is judged afterwards. Text that was cut fills the limit.
    too_long = len(detail) == LONGEST_DETAIL and detail != text

    summary, hold = request.summary, False
    if not request.question:
        risk = risk_of(request.command, hold_patterns)
        hold = request.hold or too_long or risk is not Risk.NONE
        # The reason goes first, because a summary and a title are cut at their ends.
        if too_long:
            summary = f"{TOO_LONG}: {summary[:LONGEST_SUMMARY]}"
        elif risk is Risk.UNREADABLE:
            summary = f"{UNREADABLE}: {summary[:LONGEST_SUMMARY]}"
    return replace(
        request,
        tool=one_line(request.tool, 80),
        summary=one_line(summary, LONGEST_SUMMARY),
        detail=detail,
        command="",
        options=tuple(one_line(option, 120) for option in request.options[: MAX_OPTIONS + 1]),
        hold=hold,
    )
