"""An app-server request as a request for the board, with the way to word its reply."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from hooks.codex.cautions import TYPES, extra_permissions, other_environment
from hooks.codex.server import dialect
from hooks.requests import cautions, forms, wording
from hooks.requests.project import Project
from hooks.requests.wording import Wording
from scenes.messages import Answer
from scenes.model import FormQuestion, Request, RequestKind


class Prepared(NamedTuple):
    request: Request
    reply: Callable[[Answer], dict[str, Any]] | None = None  # None if it is left to the keyboard


def prepare(
    request_id: str, method: str, params: dialect.AboutThread, changes: list[dialect.Change], project: Project
) -> Prepared:
    match params:
        case dialect.CommandApproval() if words := _command(params, project):
            kind = RequestKind.NETWORK if params.network_approval_context else RequestKind.SHELL
            return Prepared(words.request(request_id, "Bash", kind), dialect.verdict)
        case dialect.FileApproval(grant_root=None) if changes:
            words = _patch(changes, params.reason, project)
            return Prepared(words.request(request_id, "apply_patch", RequestKind.EDIT), dialect.verdict)
        case dialect.Elicitation(
            meta={"codex_approval_kind": "mcp_tool_call", "tool_name": str(name), "tool_params": arguments}
        ):
            tool = f"mcp__{params.server_name}__{name}"
            words = wording.any_tool(tool, arguments, project)
            words = words.cautioned(other_environment(params.environment_id))
            return Prepared(words.request(request_id, tool, RequestKind.TOOL), dialect.tool_verdict)
        case dialect.Elicitation(server_name=server, message=message):
            summary = f"{server}: {message or 'a form to fill in'}"
            return Prepared(forms.unusable(request_id, summary))
        case dialect.UserInput(questions=[_, *_] as questions):
            form = {each.id: forms.question(each.question, each.options) for each in questions}
            is_unfit = len(form) < len(questions) or any(each.is_secret for each in questions)
            request = forms.request(request_id, list(form.values()), keyboard_only=is_unfit)
            return Prepared(request, partial(_answers, form))
    # A wrong reply would use the request up, so one we don't fully understand gets none.
    is_approval = method.endswith("Approval")
    summary = getattr(params, "reason", None) or f"Codex is asking ({method})"
    return Prepared(Request(request_id, summary, question=not is_approval, keyboard_only=True))


def _answers(form: dict[str, FormQuestion], answer: Answer) -> dict[str, Any]:
    return dialect.answers(dict(zip(form, forms.answers(list(form.values()), answer), strict=True)))


def _command(asked: dialect.CommandApproval, project: Project) -> Wording | None:
    network, extra = asked.network_approval_context, asked.additional_permissions
    if asked.kind not in ("command", "writeStdin") or not (asked.command or network):
        return None
    others = {"in": asked.cwd, "reason": asked.reason, "also": extra, "host": network and network.host}
    return (
        wording.shell_command(asked.command or "one connection", others)
        .cautioned(
            TYPES if asked.kind == "writeStdin" else None,
            cautions.network(network.host) if network else None,
            extra_permissions(extra),
            other_environment(asked.environment_id),
        )
        .run_in(asked.cwd, project)
    )


def _patch(changes: list[dialect.Change], reason: str | None, project: Project) -> Wording:
    if len(changes) > wording.MOST_FILES:
        return wording.unread("apply_patch")
    detail = wording.sections(*map(_diff, changes), reason or "")
    return wording.patch(list(map(_parts, changes)), detail, project)


def _parts(change: dialect.Change) -> wording.Change:
    return change.kind.type, change.path, change.kind.move_path


def _diff(change: dialect.Change) -> str:
    mark = {"add": "+", "delete": "-"}.get(change.kind.type)
    diff = wording.marked(mark, change.diff) if mark else change.diff
    return f"{wording.file_change(*_parts(change))}\n{diff}"
