"""Rows to lights. A guard is a matter for each surface, and is laid over this afterwards."""

from functools import cache, lru_cache

from scenes.frame import (
    APPROVE,
    APPROVE_COLUMN,
    FIRST_OPTION_COLUMN,
    KIND_COLUMN,
    MORE,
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
from scenes.model import ROWS_PER_PAGE, RequestKind, State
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


def paint(rows: Rows, waiting: set[Row], page: int, selected: Row | None) -> dict[Control, Light]:
    lights: dict[Control, Light] = {}
    for row in rows.on_page(page):
        lights |= _row(row, row is selected)
    if selected:
        lights |= _rail(selected)
    if more := more_light(rows, waiting, page):
        lights[MORE] = more
    return lights


def more_light(rows: Rows, waiting: set[Row], page: int) -> Light | None:
    if not _is_any_elsewhere(rows, page):
        return None
    return _more(Colour.AMBER if _is_any_elsewhere(waiting, page) else Colour.WHITE, page)


def _is_any_elsewhere(rows: Rows | set[Row], page: int) -> bool:
    return len(rows) > ROWS_PER_PAGE or any(row.page != page for row in rows)


@cache
def _more(colour: Colour, page: int) -> Light:
    return Light(colour, target=Target(Action.MORE, serial=page))


def look_of(row: Row) -> tuple[str, Light]:
    """Which of its four state pads are lit, and how."""
    if row.looks_unheard:
        return UNHEARD
    state = row.state
    shape, look = LOOKS[state]
    if state is State.IDLE and row.unread:
        return shape, UNREAD
    return shape, STOPPING if state is State.RUNNING and row.stopping else look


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


def _rail(row: Row) -> dict[Control, Light]:
    lights: dict[Control, Light] = {}
    pending = row.offered
    if pending and not pending.request.question:
        lights |= _verdicts(row, pending, APPROVE, REJECT)
    for target in row.open_offers():
        lights[RAIL[target.action]] = Light(_OFFER_COLOURS[target.action], target=target)
    return lights


def _verdicts(row: Row, pending: Pending, approve: Control, reject: Control) -> dict[Control, Light]:
    hold = pending.request.hold
    approval = Target(Action.HOLD_TO_APPROVE if hold else Action.APPROVE, row.serial, pending.serial, 0)
    lights = {approve: Light(Colour.GREEN, pulse=hold, target=approval)}
    if row.can_reject(pending):
        lights[reject] = Light(Colour.RED, target=Target(Action.REJECT, row.serial, pending.serial, 1))
    return lights
