"""Claude Code's PermissionRequest as a request, and an answer as its decision."""

from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import Struct

from hooks.claude.dialogs.tools import KINDS, PLAN_TOOL, ClaudeContext, tool_call
from hooks.claude.payload import ClaudePayload, permission
from hooks.decoding.json_data import convert_or_none
from hooks.requests import forms, wording
from hooks.sessions.hook_decoder import Output
from scenes.messages import Answer
from scenes.model import FormQuestion, Request, RequestKind

QUESTION_TOOL = "AskUserQuestion"
ALLOW: dict[str, Any] = {"behavior": "allow"}


class _Question(Struct, rename="camel"):
    question: str
    options: list[forms.Option]
    multi_select: bool | None = None


def request_for(request_id: str, payload: ClaudePayload, context: ClaudeContext) -> Request:
    tool = payload.tool_name
    if tool != QUESTION_TOOL:
        kind = RequestKind.TOOL if tool.startswith("mcp__") else wording.kind_of(tool, KINDS)
        return tool_call(payload, context).request(request_id, tool, kind)
    listed = payload.tool_input.get("questions") if isinstance(payload.tool_input, dict) else None
    questions = convert_or_none(listed, list[_Question]) or []
    form = [forms.question(each.question, each.options, bool(each.multi_select)) for each in questions]
    has_twins = len({question.text for question in form}) < len(form)  # Answers are keyed by that text.
    return forms.request(request_id, form, payload.tool_input, keyboard_only=has_twins)


def decider(payload: ClaudePayload, request: Request, context: ClaudeContext) -> Callable[[Answer], Output]:
    """Claude Code ignores a bare allow for a question or a plan."""
    if request.question and not request.keyboard_only:
        return partial(_answered, payload.tool_input, request.form)
    if payload.tool_name == PLAN_TOOL:
        set_mode = {"type": "setMode", "mode": context.mode, "destination": "session"}
        return partial(_verdict, {"updatedInput": payload.tool_input or {}, "updatedPermissions": [set_mode]})
    return partial(_verdict, {})


def _verdict(with_approval: dict[str, Any], answer: Answer) -> Output:
    denial = {"behavior": "deny", "message": wording.rejection(answer.reason)}
    return permission(ALLOW | with_approval if answer.approves else denial)


def _answered(arguments: dict[str, Any], form: tuple[FormQuestion, ...], answer: Answer) -> Output:
    pairs = zip(form, forms.answers(form, answer), strict=True)
    answers = {question.text: ", ".join(words) for question, words in pairs}
    return permission(ALLOW | {"updatedInput": arguments | {"answers": answers}})
