"""Claude Code's PermissionRequest as a request, and a choice as its decision."""

from hooks import wording
from hooks.session import ALLOW, DENY, Decision, Payload, new_id
from scenes.model import Request

QUESTION_TOOL = "AskUserQuestion"
PLAN_TOOL = "ExitPlanMode"


def request_for(payload: Payload) -> Request:
    if payload.tool_name != QUESTION_TOOL:
        summary, detail, command = wording.tool_call(payload.tool_name, payload.tool_input)
        return Request(new_id(), summary, payload.tool_name, detail, command)
    match payload.tool_input:
        case {"questions": [{"question": str(text), "options": list(options), **rest}, *more]}:
            described = [
                (option["label"], str(option.get("description") or ""))
                for option in options
                if isinstance(option, dict) and isinstance(option.get("label"), str)
            ]
            return Request(
                new_id(),
                text,
                detail=wording.question(text, described).detail,
                question=True,
                options=tuple(label for label, _ in described),
                keyboard_only=bool(more or rest.get("multiSelect") or len(described) != len(options)),
            )
    return Request(new_id(), "A question", question=True, keyboard_only=True)


def decisions_for(payload: Payload, request: Request) -> list[Decision]:
    """Claude ignores a bare allow for a question or a plan."""
    if request.question:
        return [
            ALLOW | {"updatedInput": payload.tool_input | {"answers": {request.summary: option}}}
            for option in request.choices
        ]
    if payload.tool_name == PLAN_TOOL:
        return [ALLOW | {"updatedInput": payload.tool_input or {}}, DENY]
    return [ALLOW, DENY]
