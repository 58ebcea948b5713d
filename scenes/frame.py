"""What a surface shows: a light and a target for each control."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple


class Control(NamedTuple):
    """A place on the surface. Line 0 is the top rail, and column 8 holds the Scene buttons."""

    x: int
    y: int


SCENE_COLUMN = 8
KIND_COLUMN = 3
APPROVE_COLUMN = 5
REJECT_COLUMN = 7
FIRST_OPTION_COLUMN = 4

APPROVE, REJECT, NEXT, MORE, RETRY, STOP = (Control(x, 0) for x in (0, 1, 2, 4, 6, 7))
RAIL = {"approve": APPROVE, "reject": REJECT, "next": NEXT, "more": MORE, "retry": RETRY, "stop": STOP}
CONTROLS = tuple(Control(x, y) for y in range(9) for x in range(9) if (x, y) != (SCENE_COLUMN, 0))


class Colour(StrEnum):
    OFF = "off"
    WHITE = "white"
    GREY = "grey"
    RED = "red"
    AMBER = "amber"
    GREEN = "green"
    BLUE = "blue"
    CYAN = "cyan"
    MAGENTA = "magenta"
    LIME = "lime"
    YELLOW = "yellow"
    PURPLE = "purple"
    TEAL = "teal"
    PINK = "pink"
    LILAC = "lilac"


ACCENTS = (
    Colour.CYAN,
    Colour.MAGENTA,
    Colour.LIME,
    Colour.YELLOW,
    Colour.PURPLE,
    Colour.TEAL,
    Colour.PINK,
    Colour.BLUE,
)


class Action(StrEnum):
    APPROVE = "approve"
    HOLD_TO_APPROVE = "hold"
    REJECT = "reject"
    OPTION = "option"
    STOP = "stop"
    RETRY = "retry"
    CUE = "cue"
    SELECT = "select"
    GO_THERE = "go"
    MORE = "more"
    NEXT = "next"
    # Only a screen has these.
    SEE = "see"
    MARK_UNREAD = "mark_unread"
    FILL_IN = "fill"
    HAND_BACK = "hand_back"


ANSWERS = frozenset({Action.APPROVE, Action.HOLD_TO_APPROVE, Action.REJECT, Action.OPTION, Action.FILL_IN})
STARTERS = frozenset({Action.CUE, Action.RETRY})  # These set an agent going.
NAVIGATION = frozenset({Action.SELECT, Action.GO_THERE, Action.MORE, Action.NEXT})


class Target(NamedTuple):
    """What a press would do. Serials are never reused, so a stale target matches nothing."""

    action: Action
    row: int = 0  # the row's serial
    serial: int = 0  # the request's, offer's or turn's
    choice: int = 0


def decides(target: Target | None) -> bool:
    """Whether a press would answer a request or set an agent going."""
    return target is not None and (target.action in ANSWERS or target.action in STARTERS)


class Light(NamedTuple):
    colour: Colour = Colour.OFF
    dim: bool = False
    pulse: bool = False
    target: Target | None = None


DARK = Light()
Frame = Mapping[Control, Light]  # a control that is left out is dark


def name_of(control: Control) -> str:
    if control.y == 0:
        return next((name.title() for name, at in RAIL.items() if at == control), "a spare button")
    return f"Scene {control.y}" if control.x == SCENE_COLUMN else f"row {control.y} pad {control.x + 1}"
