"""A request as the board keeps it: safe to show, of bounded size, and with its need for a hold settled."""

from collections.abc import Sequence

from msgspec.structs import replace

from scenes.hold import Risk, risk_of
from scenes.model import MAX_OPTIONS, Request
from scenes.text import block, one_line


def presentable(request: Request, hold_patterns: Sequence[str]) -> Request:
    risky = request.hold or risk_of(request.command, hold_patterns) is not Risk.NONE
    return replace(
        request,
        tool=one_line(request.tool, 80),
        summary=one_line(request.summary, 500),
        detail=block(request.detail or request.summary, 100_000),
        command="",
        options=tuple(one_line(option, 120) for option in request.options[: MAX_OPTIONS + 1]),
        hold=risky and not request.question,
    )
