"""What a screen shows of a row, and which of its presses count. All the text is already safe to show."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from scenes import views
from scenes.frame import Action, Colour, Target
from scenes.grid.paint import kind_colour, look_of
from scenes.grid.presses import FORGOTTEN, HOLD
from scenes.model import LONGEST_TYPED, WAITING, FormQuestion, FormReply, Request, State, form_in_words
from scenes.rows import Pending, Row, Rows
from scenes.touches import Pressed
from scenes.words.presenting import is_cut
from scenes.working import Steps


class Front(Struct, frozen=True):
    """A row's current request, without its long parts."""

    serial: int
    tool: str
    summary: str
    is_question: bool
    takes_reason: bool
    ends_at: float | None
    behind: int  # how many more there are
    brief: str
    kind: str


class Card(Struct, frozen=True):
    """Its times are on the board's clock, so that it changes only when the row does."""

    serial: int
    row: int
    page: int
    scene: int
    accent: Colour
    kind: str
    label: str
    host: str
    cwd: str
    state: State
    state_in_words: str
    unread: bool
    shape: str  # of the four state pads
    colour: Colour
    pulse: bool
    message: str
    waiting_since: float | None
    request: Front | None
    targets: dict[Action, Target]
    name: str
    branch: str
    kind_colour: Colour | None  # of the fourth pad
    activity: str | None
    running_since: float | None
    subagents: int | None
    context: float | None
    progress: Steps | None
    unheard: str
    looks_unheard: bool


class RequestText(Struct, frozen=True):
    """The long parts of a request. They never change, and are fetched only for the one that is being read."""

    heading: str
    command: str  # empty if the detail has it
    detail: str
    form: tuple[FormQuestion, ...]
    is_cut: bool


def card(row: Row, ends_at: Callable[[Pending], float | None]) -> Card:
    agent, front, state, (shape, look) = views.who(row), row.front, row.state, look_of(row)
    working, is_running = row.working, state is State.RUNNING
    return Card(
        serial=row.serial,
        row=row.index + 1,
        page=row.page + 1,
        scene=row.scene,
        accent=row.accent,
        kind=agent.kind,
        label=agent.label,
        host=agent.host,
        cwd=row.cwd,
        state=state,
        state_in_words=views.in_words(row),
        unread=row.unread,
        shape=shape,
        colour=look.colour,
        pulse=look.pulse,
        message=row.message,
        waiting_since=(front or row).since if state in WAITING else None,
        request=_front(row, front, ends_at(front)) if front else None,
        targets=targets(row),
        name=agent.name,
        branch=row.clues.branch,
        kind_colour=kind_colour(row),
        activity=working.activity if is_running else None,
        running_since=working.since if is_running else None,
        subagents=views.subagents(row),
        context=working.context,
        progress=working.steps,
        unheard=row.unheard,
        looks_unheard=row.looks_unheard,
    )


def text_of(request: Request) -> RequestText:
    is_in_form = request.detail == form_in_words(request.form)
    detail = "" if is_in_form else request.detail
    return RequestText(request.heading, request.command, detail, request.form, is_cut(request))


def targets(row: Row) -> dict[Action, Target]:
    found = [Target(Action.SELECT, row.serial)]
    terminal = row.terminal
    if (terminal.tmux_pane or terminal.variables) if terminal else row.watched:
        found.append(Target(Action.GO_THERE, row.serial))
    found += row.open_offers()
    if pending := row.offered:
        actions = [Action.HOLD_TO_APPROVE if pending.request.hold else Action.APPROVE]
        actions += [Action.REJECT] if row.can_reject(pending) else []
        for choice, action in enumerate([Action.FILL_IN] if pending.request.question else actions):
            found.append(Target(action, row.serial, pending.serial, choice))
        if pending.hides_prompt:
            found.append(Target(Action.HAND_BACK, row.serial, pending.serial))
    return {target.action: target for target in found}


def is_live(rows: Rows, press: Pressed) -> bool:
    """Whether its target is there now, and it brings what that needs and nothing more."""
    action = press.target.action
    row = next((row for row in rows if row.serial == press.target.row), None)
    if row is None or targets(row).get(action) != press.target:
        return False
    if action is Action.HOLD_TO_APPROVE and not HOLD <= press.seconds_down < FORGOTTEN:
        return False
    request = row.offered.request if row.offered else None
    if press.reason and not (action is Action.REJECT and request and request.takes_reason):
        return False
    form = request.form if request and action is Action.FILL_IN else ()
    typed = len(press.reason) + sum(len(reply.text) for reply in press.replies)
    return typed <= LONGEST_TYPED and len(press.replies) == len(form) and all(map(_fits, press.replies, form))


def _fits(reply: FormReply, question: FormQuestion) -> bool:
    given = len(reply.chosen) + bool(reply.text)
    return (
        (given == 1 or (given > 1 and question.multiple))
        and (question.typed or not reply.text)
        and len(set(reply.chosen) & set(range(len(question.options)))) == len(reply.chosen)
    )


def _front(row: Row, pending: Pending, ends_at: float | None) -> Front:
    request = pending.request
    return Front(
        pending.serial,
        request.tool,
        request.summary,
        request.question,
        request.takes_reason,
        ends_at,
        len(row.queue) - 1,
        views.brief(row),
        request.kind,
    )


class PastDecision(Struct, frozen=True):
    """How a request ended, or a Stop or Retry that was pressed."""

    serial: int  # of the request or offer; 0 for one from an earlier daemon
    time: float  # seconds since the epoch
    type: Literal["request", "stop", "retry"]
    label: str
    summary: str
    ending: str
    choice: str | None
    reason: str | None
    surface: str | None  # its name
    delivered: bool | None  # None until that is known, or if there was nothing to deliver
    name: str
    is_question: bool
