"""A request as the board keeps it: safe to show, of bounded size, and with its need for a hold settled."""

from collections.abc import Sequence

from msgspec.structs import astuple, replace

from scenes.commands import own_words
from scenes.hold import Risk, risk_of
from scenes.model import (
    LONGEST_DETAIL,
    MAX_FORM_OPTIONS,
    MAX_OPTIONS,
    MAX_QUESTIONS,
    FormOption,
    FormQuestion,
    Request,
    RequestKind,
    options_for_a_grid,
)
from scenes.text import block, one_line, was_cut, with_spaces_spelled

LONGEST_SUMMARY = 500
LONGEST_IN_FORM = 10_000  # for a question, a label or a description

TOO_LONG = "Too long to show whole"
UNREADABLE = "Too long or tangled to check"


def warm_up(hold_patterns: Sequence[str]) -> None:
    """Loads the parser and builds the tables, which the first request would otherwise wait for."""
    presentable(Request("first", "\0", command="true"), hold_patterns)


def presentable(request: Request, hold_patterns: Sequence[str]) -> Request:
    summary, detail, hold = request.summary, request.detail or request.summary, False
    brief = summary.removesuffix(request.command)
    brief += own_words(request.command) if brief != summary else ""
    if request.command:
        brief = with_spaces_spelled(brief, LONGEST_SUMMARY)
        summary = with_spaces_spelled(summary, LONGEST_SUMMARY)
        detail = with_spaces_spelled(detail, LONGEST_DETAIL)
    detail = block(detail, LONGEST_DETAIL)
    # Spelling out escapes makes text longer, so we look afterwards.
    too_long = was_cut(detail, LONGEST_DETAIL)
    if not request.question:
        risk = risk_of(request.command, hold_patterns)
        hold = request.hold or too_long or risk is not Risk.NONE
        # The reason goes first, because a summary and a title are cut at their ends.
        if reason := TOO_LONG if too_long else UNREADABLE if risk is Risk.UNREADABLE else "":
            summary, brief = (f"{reason}: {text[:LONGEST_SUMMARY]}" for text in (summary, brief))
    elif request.form:
        request = replace(request, options=options_for_a_grid(request.form))
    elif request.choices:  # so that a screen has one way to show a question
        request = replace(request, form=(FormQuestion("", tuple(map(FormOption, request.choices))),))
    return replace(
        request,
        tool=one_line(request.tool, 80),
        summary=one_line(summary, LONGEST_SUMMARY),
        brief=one_line(brief, LONGEST_SUMMARY),
        kind=_kind(request),
        detail=detail,
        command="",
        options=tuple(one_line(option, 120) for option in request.options[: MAX_OPTIONS + 1]),
        hold=hold,
        form=tuple(map(_presentable_question, request.form)) if _has_usable_form(request) else (),
        takes_reason=request.takes_reason and not request.question,
    )


def is_cut(request: Request) -> bool:
    """Whether any of the text of a presentable request is missing."""
    options = [option for question in request.form for option in question.options]
    texts = [each.text for each in request.form] + [text for each in options for text in astuple(each)]
    return was_cut(request.detail, LONGEST_DETAIL) or any(was_cut(text, LONGEST_IN_FORM) for text in texts)


def _kind(request: Request) -> str:
    if request.question:
        return ""
    if request.kind in list(RequestKind):
        return request.kind
    return RequestKind.SHELL if request.command else RequestKind.OTHER


def _has_usable_form(request: Request) -> bool:
    return (
        request.question
        and not request.keyboard_only
        and len(request.form) <= MAX_QUESTIONS
        and all(
            (each.options or each.typed) and len(each.options) <= MAX_FORM_OPTIONS for each in request.form
        )
    )


def _presentable_question(question: FormQuestion) -> FormQuestion:
    options = tuple(
        FormOption(block(each.label, LONGEST_IN_FORM), block(each.description, LONGEST_IN_FORM))
        for each in question.options
    )
    return replace(question, text=block(question.text, LONGEST_IN_FORM), options=options)
