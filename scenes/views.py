"""The board in words, as `status --json` prints it. All its text is already safe to show."""

from collections.abc import Callable
from math import ceil
from typing import NamedTuple

from msgspec import Struct

from scenes.model import BUSY, WAITING, RequestKind, State, looks_unheard
from scenes.names import folder_name
from scenes.rows import Pending, Row
from scenes.words.text import one_line
from scenes.working import Steps

UNHEARD = "not heard from"


class SurfaceView(Struct, frozen=True):
    id: str
    kind: str  # midi, virtual or web
    name: str
    profile: str | None = None
    port: str | None = None  # This tells two units of one model apart.


class RequestView(Struct, frozen=True):
    id: str
    tool: str
    summary: str
    options: tuple[str, ...]
    hold: bool
    offered: bool
    seconds_left: int | None = None  # None if it has no deadline
    kind: str | None = None  # None for a question
    can_reject: bool = True


class RowView(Struct, frozen=True):
    kind: str
    id: str
    host: str
    row: int
    page: int
    scene: int
    accent: str
    label: str
    project: str
    cwd: str
    state: State
    selected: bool
    leased: bool
    unread: bool
    stopping: bool
    message: str
    asking: str  # also set when only the keyboard can answer
    waiting_seconds: int | None
    requests: tuple[RequestView, ...]
    # `cuelight restart` reads the status of an earlier daemon, which lacks the fields below.
    name: str = ""
    brief: str = ""  # `asking`, in fewer words
    title: str | None = None
    branch: str | None = None
    activity: str | None = None
    running_seconds: int | None = None
    subagents: int | None = None
    context: float | None = None
    progress: Steps | None = None
    unheard: str | None = None

    @property
    def place(self) -> str:
        return f"S{self.scene}" if self.page == 1 else f"P{self.page} S{self.scene}"

    @property
    def label_at_host(self) -> str:
        return f"{self.label}@{self.host}" if self.host else self.label

    @property
    def state_in_words(self) -> str:
        return in_words(self)

    @property
    def looks_unheard(self) -> bool:
        return looks_unheard(self.state, self.unread, self.unheard)

    @property
    def offered(self) -> RequestView | None:
        return next((request for request in self.requests if request.offered), None)


class Who(NamedTuple):
    """The agent in a row, as the decision log names it."""

    host: str
    kind: str
    id: str
    label: str
    cwd: str
    name: str


def in_words(row: Row | RowView) -> str:
    if row.looks_unheard:
        return UNHEARD
    if row.stopping and row.state is State.RUNNING:
        return "stopping"
    return "done, unread" if row.unread and row.state is State.IDLE else row.state.replace("_", " ")


def doubt(row: Row | RowView) -> str:
    """Why it may not be following its agent, if so."""
    return f"{UNHEARD}: {row.unheard}" if row.unheard else ""


def who(row: Row) -> Who:
    agent = row.conversation
    host, kind, session = (one_line(part, 256) for part in (agent.host_name, agent.kind, agent.session))
    return Who(host, kind, session, row.label or folder_name(row.cwd) or session, row.cwd, row.shown_name)


def view(row: Row, selected: bool, now: float, ends_at: Callable[[Pending], float | None]) -> RowView:
    front, offered, state, agent = row.front, row.offered, row.state, who(row)
    working, is_running = row.working, state is State.RUNNING
    return RowView(
        kind=agent.kind,
        id=agent.id,
        host=agent.host,
        row=row.index + 1,
        page=row.page + 1,
        scene=row.scene,
        accent=row.accent.upper(),
        label=agent.label,
        project=folder_name(row.cwd),
        cwd=row.cwd,
        state=state,
        selected=selected,
        leased=row.lease is not None,
        unread=row.unread,
        stopping=row.stopping,
        message=row.message,
        asking=front.request.summary if front else "",
        waiting_seconds=int(now - (front or row).since) if state in WAITING else None,
        requests=tuple(
            _request(each, each is offered, row.can_reject(each), ends_at(each), now)
            for each in row.queue
            if each.answerable
        ),
        name=agent.name,
        brief=brief(row),
        title=row.clues.title or None,
        branch=row.clues.branch or None,
        activity=working.activity if is_running else None,
        running_seconds=int(now - working.since) if is_running else None,
        subagents=subagents(row),
        context=working.context,
        progress=working.steps,
        unheard=row.unheard or None,
    )


def brief(row: Row) -> str:
    """Its request, with files named from its agent's directory, as long as that is in its project."""
    if not (front := row.front):
        return ""
    text, home, directory = front.request.brief, row.clues.home, row.clues.directory
    folder = directory if directory.startswith(f"{home}/") else home
    if folder and front.request.kind in (RequestKind.READ, RequestKind.EDIT):
        return f" {text}".replace(f" {folder}/", " ")[1:]
    return text


def headline(row: Row) -> str:
    """The one thing to say of a row beside its name."""
    state, working = row.state, row.working
    doing = working.activity or (working.steps and working.steps.in_words()) if state is State.RUNNING else ""
    return brief(row) or doubt(row) or doing or row.message or in_words(row)


def subagents(row: Row) -> int | None:
    """A row is busy for as long as any of them is."""
    return row.working.subagents and (row.working.subagents if row.state in BUSY else 0)


def _request(
    pending: Pending, offered: bool, can_reject: bool, ends_at: float | None, now: float
) -> RequestView:
    request, left = pending.request, None if ends_at is None else max(0, ceil(ends_at - now))
    return RequestView(
        one_line(request.id, 256),
        request.tool,
        request.summary,
        request.options,
        request.hold,
        offered,
        left,
        request.kind or None,
        can_reject and not request.question,
    )
