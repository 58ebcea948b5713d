"""What goes into the board, and what comes out."""

from math import inf

from msgspec import Struct

from scenes.messages import News, Order, Source
from scenes.model import AgentId, Place, Request, Terminal
from scenes.rules import Rules
from scenes.touches import Touch
from scenes.views import Who


class Said(Struct, frozen=True):
    agent: AgentId
    news: News
    source: Source | None = None


class Leased(Struct, frozen=True):
    """A launcher holds this row. `row` and `session` are what it had before the daemon restarted."""

    agent: AgentId
    row: int | None = None
    session: AgentId | None = None
    terminal: Terminal | None = None


class Released(Struct, frozen=True):
    """The launcher has gone, but the conversation in its row runs on."""

    lease: AgentId


class Joined(Struct, frozen=True):
    """`agent` is now the conversation in the row of `into`."""

    agent: AgentId
    into: AgentId


class Watched(Struct, frozen=True):
    """Something will say when this agent ends, so its row need not expire."""

    agent: AgentId


class Attached(Struct, frozen=True):
    surface: str
    is_screen: bool = False  # it shows every row and presses targets directly, so it has no frame
    messages_per_second: float = inf


class Detached(Struct, frozen=True):
    surface: str


class Reopening(Struct, frozen=True):
    """While it is under way, devices that have only been closed for a moment count as present."""

    devices: str
    under_way: bool


class Lent(Struct, frozen=True):
    """Whether a device has been released or yielded, and so is one command away from being a surface."""

    is_lent: bool


class PhoneOnCall(Struct, frozen=True):
    """Whether a push would bring a paired phone to the pad."""

    on_call: bool


class Slept(Struct, frozen=True):
    """The machine was asleep, and that time is not held against any request."""

    seconds: float


class Restored(Struct, frozen=True):
    """A row of the last daemon, whose agent has said nothing for `quiet_for` seconds."""

    place: Place
    quiet_for: float = 0.0


class Reserved(Struct, frozen=True):
    """A row of the last daemon that stays dark until its agent returns, and is soon given up."""

    place: Place


class Ruled(Struct, frozen=True):
    rules: Rules


class Tick(Struct, frozen=True):
    pass


Presence = Attached | Detached | Reopening | Lent | PhoneOnCall
Seating = Leased | Released | Joined | Watched | Restored | Reserved
Event = Said | Seating | Presence | Touch | Slept | Ruled | Tick


class Outcome(Struct, frozen=True):
    """One order for one source, with what the decision log needs."""

    source: Source | None
    order: Order
    agent: Who | None
    request: Request | None = None
    surface: str | None = None


class Raise(Struct, frozen=True):
    conversation: AgentId
    terminal: Terminal | None  # as its launcher has described it


class Selected(Struct, frozen=True):
    """A Scene button was pressed."""

    conversation: AgentId


class Forgotten(Struct, frozen=True):
    agent: AgentId


class Refused(Struct, frozen=True):
    reason: str


Effect = Outcome | Raise | Selected | Forgotten | Refused
