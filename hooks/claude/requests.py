"""Claude Code's PermissionRequest as a request, and a choice as its decision."""

import msgspec

from hooks import wording
from hooks.claude.tools import PLAN_TOOL, ClaudeContext, tool_call
from hooks.payload import Payload
from hooks.session import ALLOW, DENY, Decision
from scenes.model import Request

QUESTION_TOOL = "AskUserQuestion"
LARGEST_QUESTION = 16 << 10  # bytes; all of it is kept, to be sent back with the answer


def request_for(request_id: str, payload: Payload, context: ClaudeContext) -> Request:
    if payload.tool_name != QUESTION_TOOL:
        return tool_call(payload, context).request(request_id, payload.tool_name)
    match payload.tool_input:
        case {"questions": [{"question": str(text), "options": list(options), **rest}, *more]}:
            described = [
                (option["label"], str(option.get("description") or ""))
                for option in options
                if isinstance(option, dict) and isinstance(option.get("label"), str)
            ]
            is_large = len(msgspec.json.encode(payload.tool_input)) > LARGEST_QUESTION
            is_single_choice = not (more or rest.get("multiSelect")) and len(described) == len(options)
            return Request(
                request_id,
                text,
                detail=wording.question(text, described).detail,
                question=True,
                options=tuple(label for label, _ in described),
                keyboard_only=is_large or not is_single_choice,
            )
    return Request(request_id, "A question", question=True, keyboard_only=True)


def decisions_for(payload: Payload, request: Request, context: ClaudeContext) -> list[Decision]:
    """Claude ignores a bare allow for a question or a plan."""
    if request.question:
        return [
            ALLOW | {"updatedInput": payload.tool_input | {"answers": {request.summary: option}}}
            for option in request.choices
        ]
    if payload.tool_name == PLAN_TOOL:
        set_mode = {"type": "setMode", "mode": context.mode, "destination": "session"}
        return [ALLOW | {"updatedInput": payload.tool_input or {}, "updatedPermissions": [set_mode]}, DENY]
    return [ALLOW, DENY]
