"""Codex's calls, plans, modes and quota in the board's terms, whichever path has told of them."""

from collections.abc import Iterable
from typing import Any

from hooks.requests import wording
from hooks.requests.project import Project
from hooks.sessions.work import lines_in
from scenes.messages import Change, Mode, Quota, Ran, Window
from scenes.model import Prompt, Request, RequestKind

REPLY_TAG = "send_user_message_question_reply"

_WINDOWS = {300: "5h", 10080: "week"}  # by their minutes


def prompt(text: Any) -> str:
    """Nothing for the answer to an asynchronous question, which Codex wraps in its own markup."""
    return text if isinstance(text, str) and not text.startswith(f"<{REPLY_TAG}>") else ""


def command(text: str, directory: str | None, project: Project, asked: bool | None, failed: bool) -> Ran:
    words = wording.Wording(text, command=text)
    hold = asked is False and bool(words.run_in(directory, project).cautions)
    return Ran(text, failed=failed, asked=asked, hold=hold)


def unasked_patch(changes: list[wording.Change], project: Project, start: str = "") -> list[Ran]:
    return _if_risky(wording.patch(changes[: wording.MOST_FILES], "", project, start))


def unasked_tool(tool: str, arguments: Any, project: Project) -> list[Ran]:
    return _if_risky(wording.any_tool(tool, arguments, project))


def _if_risky(words: wording.Wording) -> list[Ran]:
    hold = bool(words.risks)
    return [Ran(words.command, words.subject, hold=hold)] if hold or words.command else []


def change(path: str, verb: str, text: str) -> Change:
    """The text is the whole of a file that is added or deleted, and otherwise the hunks of a diff."""
    if verb in ("add", "delete"):
        lines = lines_in(text)
        return Change(path, added=lines) if verb == "add" else Change(path, removed=lines)
    return Change(path, text.count("\n+"), text.count("\n-"))


def result(plan: str, said: str) -> str:
    """Codex takes a plan out of its answer, and shows it above the rest."""
    return wording.sections(plan.strip(), said)


def plan_request(turn: str, plan: str) -> Request:
    """Its dialog belongs to the terminal alone, and would stay there after any answer of ours."""
    title = plan.strip().partition("\n")[0].lstrip("# ")
    return Request(
        f"plan-{turn}",
        f"Implement this plan? {title}",
        detail=plan,
        keyboard_only=True,
        prompt=Prompt.SHOWN,
        kind=RequestKind.PLAN,
    )


def mode(approvals: Any, reviewer: Any, sandbox: str, collaboration: str) -> Mode:
    """The server spells a sandbox in camel case, and a transcript with hyphens."""
    sandbox = sandbox.replace("-", "").lower()
    if sandbox in ("dangerfullaccess", "externalsandbox"):
        found = Mode("full access", unsupervised=True)
    elif approvals == "never":
        found = Mode("never asks", unsupervised=True)
    elif reviewer not in ("user", None):
        found = Mode("auto review", unsupervised=True)
    else:
        found = Mode({"readonly": "read only", "workspacewrite": "workspace"}.get(sandbox, ""))
    return Mode("plan", found.unsupervised) if collaboration == "plan" else found


def quota(windows: Iterable[tuple[Any, Any, Any]]) -> list[Quota]:
    """Each window has its minutes, the percentage that is used, and when it resets. An API key has none."""
    known = tuple(
        Window(
            _WINDOWS.get(minutes) or (f"{minutes // 60}h" if minutes % 60 == 0 else f"{minutes}m"),
            min(max(used / 100, 0), 1),
            resets if isinstance(resets, int) and 0 < resets < 1e11 else None,
        )
        for minutes, used, resets in windows
        if isinstance(minutes, int) and isinstance(used, int | float)
    )
    return [Quota(known)] if known else []
