"""Claude Code's PermissionRequest as a request, and an answer as its decision."""

from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
from msgspec import Struct

from hooks.claude.tools import KINDS, PLAN_TOOL, ClaudeContext, tool_call
from hooks.decoding.payload import Payload
from hooks.requests import wording
from hooks.sessions.hook_session import ALLOW, Decision, verdict
from scenes.messages import Answer
from scenes.model import FormOption, FormQuestion, Request

QUESTION_TOOL = "AskUserQuestion"


class _Option(Struct):
    label: str
    description: str | None = None


class _Question(Struct, rename="camel"):
    question: str
    options: list[_Option]
    multi_select: bool | None = None


class _Questions(Struct):
    questions: list[_Question]


def request_for(request_id: str, payload: Payload, context: ClaudeContext) -> Request:
    if payload.tool_name != QUESTION_TOOL:
        kind = wording.kind_of(payload.tool_name, KINDS)
        return tool_call(payload, context).request(request_id, payload.tool_name, kind)
    if not (form := _form(payload.tool_input)):
        return wording.unusable_form(request_id)
    is_large = len(msgspec.json.encode(payload.tool_input)) > wording.LARGEST_QUESTION
    has_twins = len({question.text for question in form}) < len(form)  # answers are keyed by that text
    return wording.form(request_id, form, keyboard_only=is_large or has_twins)


def decider(payload: Payload, request: Request, context: ClaudeContext) -> Callable[[Answer], Decision]:
    """Claude ignores a bare allow for a question or a plan."""
    if request.question and not request.keyboard_only:
        return partial(_answered, payload.tool_input, request.form)
    if payload.tool_name == PLAN_TOOL:
        set_mode = {"type": "setMode", "mode": context.mode, "destination": "session"}
        approval = ALLOW | {"updatedInput": payload.tool_input or {}, "updatedPermissions": [set_mode]}
        return partial(verdict, approval=approval)
    return verdict


def _form(arguments: Any) -> list[FormQuestion]:
    try:
        questions = msgspec.convert(arguments, _Questions).questions
    except msgspec.ValidationError:
        return []
    return [
        FormQuestion(
            each.question,
            tuple(FormOption(option.label, option.description or "") for option in each.options),
            multiple=bool(each.multi_select),
            typed=True,
        )
        for each in questions
    ]


def _answered(arguments: dict[str, Any], form: tuple[FormQuestion, ...], answer: Answer) -> Decision:
    pairs = zip(form, answer.replies_to_form(), strict=True)
    answers = {question.text: ", ".join(reply.in_words(question)) for question, reply in pairs}
    return ALLOW | {"updatedInput": arguments | {"answers": answers}}
