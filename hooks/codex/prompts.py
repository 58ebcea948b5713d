"""An app-server request as a request for the board, with the reply that each choice would send."""

from typing import Any, NamedTuple

from hooks import wording
from hooks.codex import dialect
from hooks.codex.dialect import AboutThread, Change, CommandApproval, FileApproval, UserInput
from scenes.model import Request


class Prepared(NamedTuple):
    request: Request
    replies: list[dict[str, Any]]


def prepare(request_id: str, method: str, params: AboutThread, changes: list[Change]) -> Prepared:
    match params:
        case CommandApproval(kind="command", command=str(command), network_approval_context=None):
            extras = {"in": params.cwd, "reason": params.reason, "also": params.additional_permissions}
            words = wording.tool_call("Bash", {"command": command} | extras)
            return Prepared(Request(request_id, command, "Bash", words.detail, command), dialect.verdicts())
        case FileApproval(grant_root=None) if changes:
            files = ", ".join(map(_in_words, changes))
            detail = "\n\n".join(filter(None, [*map(_diff, changes), params.reason]))
            return Prepared(Request(request_id, files, "apply_patch", detail), dialect.verdicts())
        case UserInput(questions=[question, *more]):
            options = [(option.label, option.description) for option in question.options or ()]
            request = Request(
                request_id,
                question.question,
                detail=wording.question(question.question, options).detail,
                question=True,
                options=tuple(label for label, _ in options),
                keyboard_only=bool(more or question.is_secret),
            )
            return Prepared(request, dialect.answers(question))
    # A wrong reply would use the request up, so one we don't fully understand gets none.
    is_approval = method.endswith("Approval")
    summary = getattr(params, "reason", None) or f"Codex is asking ({method})"
    return Prepared(Request(request_id, summary, question=not is_approval, keyboard_only=True), [])


def _in_words(change: Change) -> str:
    return wording.file_change(change.kind.type, change.path, change.kind.move_path)


def _diff(change: Change) -> str:
    mark = {"add": "+", "delete": "-"}.get(change.kind.type)
    return f"{_in_words(change)}\n{wording.marked(mark, change.diff) if mark else change.diff}"
