"""A request as the board keeps it: safe to show, of bounded size, and with its need for a hold settled."""

import re
from collections.abc import Sequence

from msgspec.structs import astuple, replace

from scenes import model
from scenes.hold import Risk, risk_of
from scenes.words.commands import own_words
from scenes.words.text import block, fits_one_line, fold_mark, one_line, was_cut, with_spaces_spelled

LONGEST_UNFOLDED = 160  # Folding early keeps what follows a long message within a title's width.
KEPT_OF_A_PLAN = 250
LONGEST_IN_FORM = 10_000  # for a label or a description
MAX_PREFIXES = 8  # the parts of a summary, such as cautions, that are looked past to find the detail

TOO_LONG = "Too long to show whole"
UNREADABLE = "Too long or tangled to check"
OVERFLOWS = "Too long for one line"
OWN_FILES = "Touches Cuelight's own files"

_OWN_FILES = re.compile(
    r"(?:\.config|state|support|_home\}?)['\"]?/cuelight(?![\w.-])|cuelight/(?:settings\.toml|pad(?![\w.])|profiles\b)"
)


def warm_up(hold_patterns: Sequence[str]) -> None:
    """Loads the parser and builds the tables, which the first request would otherwise wait for."""
    presentable(model.Request("first", "\0", command=f"echo '{'x' * LONGEST_UNFOLDED}'"), hold_patterns)


def presentable(request: model.Request, hold_patterns: Sequence[str]) -> model.Request:
    risk = Risk.NONE if request.question else risk_of(request.command, hold_patterns)
    summary, brief = request.summary, _brief(request, may_fold=risk is not Risk.UNREADABLE)
    texts = _for_a_screen(request)
    if request.command:
        summary, brief = (with_spaces_spelled(text, model.LONGEST_SUMMARY) for text in (summary, brief))
        texts = [with_spaces_spelled(text, model.LONGEST_DETAIL) for text in texts]
    heading, command, detail = texts = [block(text, model.LONGEST_DETAIL) for text in texts]
    summary = summary if fits_one_line(summary, model.LONGEST_SUMMARY) else brief
    hold = False
    if not request.question:
        caution = _caution(request, risk, brief, texts)
        hold = request.hold or bool(caution) or risk is not Risk.NONE
        if caution:  # It goes first, because a summary is cut at its end.
            summary, brief = (f"{caution}: {text[: model.LONGEST_SUMMARY]}" for text in (summary, brief))
            heading = f"{caution}: {heading}".removesuffix(" ")
    elif request.form:
        request = replace(request, options=model.options_for_a_grid(request.form))
    elif request.choices:  # Options become a form, so a screen has one way to show a question.
        request = replace(
            request, form=(model.FormQuestion("", tuple(map(model.FormOption, request.choices))),)
        )
    return replace(
        request,
        tool=one_line(request.tool, 80),
        summary=one_line(summary, model.LONGEST_SUMMARY),
        brief=one_line(brief, model.LONGEST_SUMMARY),
        kind=_kind(request),
        heading=heading,
        command=command,
        detail=detail,
        options=tuple(one_line(option, 120) for option in request.options[: model.MAX_OPTIONS + 1]),
        hold=hold,
        form=_presentable_form(request.form) if _has_usable_form(request) else (),
        takes_reason=request.takes_reason and not request.question,
    )


def is_cut(request: model.Request) -> bool:
    """Whether any of the text of a presentable request is missing."""
    options = [option for question in request.form for option in question.options]
    return (
        any(was_cut(text, LONGEST_IN_FORM) for each in options for text in astuple(each))
        or any(was_cut(each.text, _longest_question(request.form)) for each in request.form)
        or any(
            was_cut(text, model.LONGEST_DETAIL) for text in (request.heading, request.command, request.detail)
        )
    )


def names_own_files(text: str) -> bool:
    return bool(_OWN_FILES.search(text.lower()))


def _brief(request: model.Request, may_fold: bool) -> str:
    summary, command = request.summary, request.command
    if not command:
        is_long_plan = request.kind == model.RequestKind.PLAN and not fits_one_line(
            summary, model.LONGEST_SUMMARY
        )
        kept, rest = summary[:KEPT_OF_A_PLAN], summary[KEPT_OF_A_PLAN:]
        return kept + fold_mark(len(rest)) if is_long_plan and rest else summary
    if summary.endswith(command):
        lead = summary.removesuffix(command)
    elif request.summary_has_command or command in summary:
        return summary
    else:
        lead = f"{summary}: "
    command = own_words(command)
    if may_fold and len(command) > LONGEST_UNFOLDED:
        # This loads the parser, so it waits until it is needed.
        from scenes.words.folding import TIGHT, folded

        roomy = folded(command)
        if fits_one_line(lead + roomy, model.LONGEST_SUMMARY):
            return lead + roomy
        tight = folded(command, TIGHT)
        return lead + (tight if fits_one_line(lead + tight, model.LONGEST_SUMMARY) else roomy)
    return lead + command


def _for_a_screen(request: model.Request) -> list[str]:
    """The heading, the command and the detail. Between them they have all that was sent."""
    summary, command, detail = request.summary, request.command, request.detail
    if not (detail or request.form) and command in ("", summary):
        return ["", "", summary]
    lines = f"\n{detail}\n"
    command = "" if f"\n{command}\n" in lines else command
    lines += "".join(f"{text}\n" for text in (command, *(each.text for each in request.form)))
    start = 0
    for _ in range(MAX_PREFIXES):
        if f"\n{summary[start:]}\n" in lines:
            return [summary[:start].removesuffix(" "), command, detail]
        if (start := summary.find(": ", start) + 2) < 2:
            break
    return [summary, command, detail]


def _caution(request: model.Request, risk: Risk, brief: str, for_a_screen: list[str]) -> str:
    """The one that the board adds to any of the agent's own."""
    if any(was_cut(text, model.LONGEST_DETAIL) for text in for_a_screen):
        return TOO_LONG
    if risk is Risk.UNREADABLE:
        return UNREADABLE
    if not fits_one_line(brief, model.LONGEST_SUMMARY):
        return "" if request.keyboard_only or request.hold else OVERFLOWS
    is_plan = request.kind == model.RequestKind.PLAN
    return OWN_FILES if not is_plan and names_own_files(brief) else ""


def _kind(request: model.Request) -> str:
    if request.question:
        return ""
    if request.kind in list(model.RequestKind):
        return request.kind
    return model.RequestKind.SHELL if request.command else model.RequestKind.OTHER


def _has_usable_form(request: model.Request) -> bool:
    return (
        request.question
        and not request.keyboard_only
        and len(request.form) <= model.MAX_QUESTIONS
        and all(
            (each.options or each.typed) and len(each.options) <= model.MAX_FORM_OPTIONS
            for each in request.form
        )
    )


def _longest_question(form: Sequence[model.FormQuestion]) -> int:
    """Together they have the room of a detail, which is often the same text."""
    return model.LONGEST_DETAIL // len(form)


def _presentable_form(form: Sequence[model.FormQuestion]) -> tuple[model.FormQuestion, ...]:
    def option(sent: model.FormOption) -> model.FormOption:
        return model.FormOption(block(sent.label, LONGEST_IN_FORM), block(sent.description, LONGEST_IN_FORM))

    return tuple(
        replace(
            each, text=block(each.text, _longest_question(form)), options=tuple(map(option, each.options))
        )
        for each in form
    )
