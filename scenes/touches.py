"""What a surface says about the fingers on it.

Each `at` is when the thing happened, on the board's clock, however much later the board hears of it.
One surface's messages arrive in order.
"""

from scenes.frame import Control, Target
from scenes.messages import Message
from scenes.model import FormReply

SETTLE = 0.03  # A finger is alone if no other comes down this close to it.
FORGOTTEN = 4.0  # A release that has not come by then was lost.


class Down(Message, frozen=True):
    surface: str
    control: Control
    target: Target | None  # what that surface displayed there
    at: float


class Up(Message, frozen=True):
    surface: str
    control: Control
    at: float


class Quiet(Message, frozen=True):
    """Every contact up to `at` has been reported. Only the surface can know that no palm is on its way."""

    surface: str
    at: float


class Unsure(Message, frozen=True):
    """The surface cannot vouch for its picture or its times, as after a stall, and starts afresh."""

    surface: str


class Pressed(Message, frozen=True):
    """A whole press on a screen, which has seen to the guard and to stray fingers itself."""

    surface: str
    target: Target
    seconds_down: float = 0.0
    reason: str = ""
    replies: tuple[FormReply, ...] = ()
    text: str = ""  # of a cue


Touch = Down | Up | Quiet | Unsure | Pressed
