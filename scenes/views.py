"""The board in words, as `status --json` prints it. All its text is already safe to show."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import NamedTuple

from msgspec import Struct

from scenes.frame import Action
from scenes.messages import Window
from scenes.model import BUSY, LONGEST_TYPED, WAITING, Record, RequestKind, State, looks_unheard
from scenes.names import folder_name
from scenes.needs import need_of
from scenes.rows import Pending, Row
from scenes.turns.record import MOST_LISTED
from scenes.words.text import one_line
from scenes.working import Stall, Steps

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


class TurnView(Struct, frozen=True):
    """A turn without its result. What is not known is None."""

    prompt: str | None
    ended: float | None  # seconds since the epoch
    seconds: int | None
    files: int | None
    added: int | None
    removed: int | None
    commands: int | None
    failed: tuple[str, ...] | None
    risky: tuple[str, ...] | None
    asks: bool
    background: int | None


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
    turn: TurnView | None = None  # the one that is running, or else the last
    ending: State | None = None  # how its last turn ended
    stalled: Stall | None = None
    mode: str | None = None
    unsupervised: bool = False
    quota: tuple[Window, ...] | None = None
    needs: str | None = None  # request, question, failure or result
    needs_since: float | None = None  # seconds since the epoch; with `needs`, this gives the order of Next
    cues: tuple[str, ...] = ()  # those that it would take now
    undelivered: str | None = None  # why its last cue or Retry has not reached it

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
    if row.state is State.RUNNING and (row.stalled if isinstance(row, RowView) else row.working.stall):
        return "stalled"
    return "done, unread" if row.unread and row.state is State.IDLE else row.state.replace("_", " ")


def doubt(row: Row | RowView) -> str:
    """Why it may not be following its agent, if so."""
    return f"{UNHEARD}: {row.unheard}" if row.unheard else ""


def who(row: Row) -> Who:
    agent = row.conversation
    host, kind, session = (one_line(part, 256) for part in (agent.host_name, agent.kind, agent.session))
    return Who(host, kind, session, row.label or folder_name(row.cwd) or session, row.cwd, row.shown_name)


def view(
    row: Row,
    selected: bool,
    now: float,
    epoch: float,
    ends_at: Callable[[Pending], float | None],
    cues: Sequence[str],
) -> RowView:
    need = need_of(row)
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
        turn=turn_of(row),
        ending=row.turn.record.state if row.turn else None,
        stalled=working.stall,
        mode=working.mode.name or None,
        unsupervised=working.mode.unsupervised,
        quota=working.quota or None,
        needs=need.name if need else None,
        needs_since=round(epoch + need.since, 3) if need else None,
        cues=cues_of(row, cues),
        undelivered=row.offers.undelivered or None,
    )


def turn_of(row: Row) -> TurnView | None:
    """What was risky in an earlier turn stays with the row until it has been seen."""
    turn = row.open_turn if row.reported in BUSY else row.turn
    return turn_view(turn.record, row.working.background, row.unseen_risks) if turn else None


def turn_view(record: Record, background: int | None = None, earlier: tuple[str, ...] = ()) -> TurnView:
    risky = tuple(dict.fromkeys((*earlier, *(record.risky or ()))))
    more = record.more_risky + len(risky[MOST_LISTED:])
    risky = (*risky[:MOST_LISTED], *[f"and {more:,} more"] * bool(more))
    return TurnView(
        prompt=record.prompt,
        ended=record.ended,
        seconds=None if record.began is None or record.ended is None else round(record.ended - record.began),
        files=record.files,
        added=record.added,
        removed=record.removed,
        commands=record.commands,
        failed=record.failed,
        risky=risky or record.risky,
        asks=record.asks,
        background=background,
    )


def cues_of(row: Row, cues: Sequence[str]) -> tuple[str, ...]:
    is_open = any(target.action is Action.CUE for target in row.open_offers())
    return tuple(one_line(cue, LONGEST_TYPED) for cue in cues) if is_open else ()


def risks_to_see(row: Row) -> tuple[str, ...]:
    """What has run unasked and is still to be seen, once its turn is over."""
    return () if row.state in BUSY else row.unseen_risks


def risks_in_words(risks: Sequence[str] | None) -> str:
    return f"ran unasked: {'; '.join(risks)}" if risks else ""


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
    stall = working.stall.reason if working.stall and state is State.RUNNING else ""
    undelivered = row.offers.undelivered and f"not sent: {row.offers.undelivered}"
    return brief(row) or doubt(row) or undelivered or stall or doing or row.message or in_words(row)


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
