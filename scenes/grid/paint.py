"""Rows to lights. A guard is a matter for each surface, and is laid over this afterwards."""

from functools import cache, lru_cache

from scenes.frame import (
    APPROVE,
    APPROVE_COLUMN,
    FIRST_OPTION_COLUMN,
    KIND_COLUMN,
    MORE,
    NEXT,
    RAIL,
    REJECT,
    REJECT_COLUMN,
    SCENE_COLUMN,
    Action,
    Colour,
    Control,
    Frame,
    Light,
    Target,
)
from scenes.model import BUSY, ROWS_PER_PAGE, RequestKind, State
from scenes.needs import Needs, Urgency
from scenes.rows import Pending, Row, Rows

LOOKS = {
    State.IDLE: ("o...", Light(Colour.WHITE, dim=True)),
    State.RUNNING: ("oo..", Light(Colour.BLUE)),
    State.WAITING_FOR_APPROVAL: ("oooo", Light(Colour.AMBER, pulse=True)),
    State.WAITING_FOR_REPLY: ("o.o.", Light(Colour.WHITE, pulse=True)),
    State.SUCCESS: ("ooo.", Light(Colour.GREEN)),
    State.ERROR: ("o..o", Light(Colour.RED)),
    State.CANCELLED: (".oo.", Light(Colour.GREY)),
}
UNREAD = Light(Colour.GREEN)
UNHEARD = (".o.o", Light(Colour.YELLOW))
_OFFER_COLOURS = {Action.STOP: Colour.RED, Action.RETRY: Colour.YELLOW}
STOPPING = Light(Colour.GREY, pulse=True)
KIND_COLOURS: dict[str, Colour] = {
    RequestKind.READ: Colour.CYAN,
    RequestKind.EDIT: Colour.BLUE,
    RequestKind.SHELL: Colour.AMBER,
    RequestKind.NETWORK: Colour.PURPLE,
    RequestKind.TOOL: Colour.PURPLE,
    RequestKind.PLAN: Colour.WHITE,
    RequestKind.OTHER: Colour.AMBER,
}
QUARTER_DONE = Light(Colour.BLUE, dim=True)
STALLED = Light(Colour.YELLOW, pulse=True)
IN_BACKGROUND, ASKS, RISKY = Light(Colour.BLUE, dim=True), Light(Colour.WHITE), Light(Colour.RED)
WAY_BACK = Light(Colour.WHITE, dim=True, target=Target(Action.NEXT))
URGENCY_COLOURS = {
    Urgency.REQUEST: Colour.AMBER,
    Urgency.QUESTION: Colour.AMBER,
    Urgency.FAILURE: Colour.RED,
    Urgency.RESULT: Colour.GREEN,
}


def paint(
    rows: Rows, needs: Needs, page: int, selected: Row | None, cues: int, is_away: bool
) -> dict[Control, Light]:
    lights: dict[Control, Light] = {}
    for row in rows.on_page(page):
        lights |= _row(row, row is selected)
    if selected:
        lights |= _for_selected(selected, cues)
    if more := more_light(rows, needs, page):
        lights[MORE] = more
    if following := next_light(needs, is_away):
        lights[NEXT] = following
    return lights


def more_light(rows: Rows, needs: Needs, page: int) -> Light | None:
    if len(rows) <= ROWS_PER_PAGE and all(row.page == page for row in rows):
        return None
    urgency = needs.most_urgent(but_for_page=page)
    return _button(URGENCY_COLOURS[urgency] if urgency else Colour.WHITE, Action.MORE, page)


def next_light(needs: Needs, is_away: bool) -> Light | None:
    if urgency := needs.most_urgent():
        return _button(URGENCY_COLOURS[urgency], Action.NEXT, 0)
    return WAY_BACK if is_away else None


@cache
def _button(colour: Colour, action: Action, page: int) -> Light:
    return Light(colour, target=Target(action, serial=page))


def look_of(row: Row) -> tuple[str, Light]:
    """Which of its four state pads are lit, and how."""
    if row.looks_unheard:
        return UNHEARD
    state = row.state
    shape, look = LOOKS[state]
    if state is State.IDLE and row.unread:
        return shape, UNREAD
    if state is State.ERROR and row.failure_is_seen:
        return shape, look._replace(dim=True)
    return shape, STOPPING if state is State.RUNNING and row.stopping else look


def marks_of(row: Row) -> dict[int, Light]:
    """The state pads that say more than its state does, by column."""
    state, working = row.state, row.working
    if row.looks_unheard or state is State.ERROR:
        return {}
    if state in BUSY:
        return {1: STALLED} if state is State.RUNNING and working.stall and not row.stopping else {}
    marks = (1, IN_BACKGROUND, working.background), (2, ASKS, row.asks), (3, RISKY, row.unseen_risks)
    return {x: light for x, light, is_due in marks if is_due}


def kind_colour(row: Row) -> Colour | None:
    """For its fourth pad, while an approval waits."""
    if row.state is not State.WAITING_FOR_APPROVAL:
        return None
    if not (front := row.front):
        return KIND_COLOURS[RequestKind.OTHER]
    return Colour.RED if front.request.hold else KIND_COLOURS[front.request.kind]


def _row(row: Row, selected: bool) -> dict[Control, Light]:
    y, (shape, look) = row.scene, look_of(row)
    lights = dict(_state_and_scene(row.serial, y, shape, look, row.accent, selected))
    for x, mark in marks_of(row).items():
        lights[Control(x, y)] = mark._replace(target=Target(Action.GO_THERE, row.serial))
    if colour := kind_colour(row):
        lights[Control(KIND_COLUMN, y)] = Light(colour, target=Target(Action.GO_THERE, row.serial))
    elif row.working.steps and row.state is State.RUNNING:
        lights |= {
            Control(FIRST_OPTION_COLUMN + x, y): QUARTER_DONE for x in range(row.working.steps.quarters)
        }

    pending = row.offered
    if pending and not pending.request.question:
        lights |= _verdicts(row, pending, Control(APPROVE_COLUMN, y), Control(REJECT_COLUMN, y))
    elif pending and selected:
        for index in range(len(pending.request.choices)):
            option = Target(Action.OPTION, row.serial, pending.serial, index)
            lights[Control(FIRST_OPTION_COLUMN + index, y)] = Light(Colour.LILAC, target=option)
    return lights


@lru_cache(64)  # an event repaints the whole page, and changes one row at most
def _state_and_scene(serial: int, y: int, shape: str, look: Light, accent: Colour, selected: bool) -> Frame:
    go_there = Target(Action.GO_THERE, serial)
    lit, unlit = look._replace(target=go_there), Light(target=go_there)
    lights = {Control(x, y): lit if mark == "o" else unlit for x, mark in enumerate(shape)}
    return lights | {
        Control(SCENE_COLUMN, y): Light(accent, not selected, target=Target(Action.SELECT, serial))
    }


def _for_selected(row: Row, cues: int) -> dict[Control, Light]:
    """The rail, and its cues."""
    lights: dict[Control, Light] = {}
    pending = row.offered
    if pending and not pending.request.question:
        lights |= _verdicts(row, pending, APPROVE, REJECT)
    for target in row.open_offers():
        if target.action is Action.CUE:
            for index in range(cues):
                cue = Light(Colour.TEAL, target=target._replace(choice=index))
                lights[Control(FIRST_OPTION_COLUMN + index, row.scene)] = cue
        else:
            lights[RAIL[target.action]] = Light(_OFFER_COLOURS[target.action], target=target)
    return lights


def _verdicts(row: Row, pending: Pending, approve: Control, reject: Control) -> dict[Control, Light]:
    hold = pending.request.hold
    approval = Target(Action.HOLD_TO_APPROVE if hold else Action.APPROVE, row.serial, pending.serial, 0)
    lights = {approve: Light(Colour.GREEN, pulse=hold, target=approval)}
    if row.can_reject(pending):
        lights[reject] = Light(Colour.RED, target=Target(Action.REJECT, row.serial, pending.serial, 1))
    return lights
