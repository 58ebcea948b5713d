"""What goes into the board, and what comes out."""

from dataclasses import dataclass
from math import inf

from scenes.messages import News, Order, Source
from scenes.model import AgentId, Place, Request, Terminal
from scenes.rules import Rules
from scenes.touches import Touch
from scenes.views import Who


@dataclass(frozen=True)
class Said:
    agent: AgentId
    news: News
    source: Source | None = None


@dataclass(frozen=True)
class Leased:
    """A launcher holds this row. `row` and `session` are what it had before the daemon restarted."""

    agent: AgentId
    row: int | None = None
    session: AgentId | None = None
    terminal: Terminal | None = None


@dataclass(frozen=True)
class Released:
    """The launcher has gone, but the conversation in its row runs on."""

    lease: AgentId


@dataclass(frozen=True)
class Joined:
    """`agent` is now the conversation in the row of `into`."""

    agent: AgentId
    into: AgentId


@dataclass(frozen=True)
class Watched:
    """Something will say when this agent ends, so its row need not expire."""

    agent: AgentId


@dataclass(frozen=True)
class Attached:
    surface: str
    is_screen: bool = False  # it shows every row and presses targets directly, so it has no frame
    messages_per_second: float = inf


@dataclass(frozen=True)
class Detached:
    surface: str


@dataclass(frozen=True)
class Reopening:
    """While it is under way, devices that have only been closed for a moment count as present."""

    devices: str
    under_way: bool


@dataclass(frozen=True)
class PhoneOnCall:
    """Whether a push would bring a paired phone to the pad."""

    on_call: bool


@dataclass(frozen=True)
class Slept:
    """The machine was asleep, and that time is not held against any request."""

    seconds: float


@dataclass(frozen=True)
class Restored:
    """A row of the last daemon, whose agent has said nothing for `quiet_for` seconds."""

    place: Place
    quiet_for: float = 0.0


@dataclass(frozen=True)
class Reserved:
    """A row of the last daemon that stays dark until its agent returns, and is soon given up."""

    place: Place


@dataclass(frozen=True)
class Ruled:
    rules: Rules


@dataclass(frozen=True)
class Tick:
    pass


Presence = Attached | Detached | Reopening | PhoneOnCall
Seating = Leased | Released | Joined | Watched | Restored | Reserved
Event = Said | Seating | Presence | Touch | Slept | Ruled | Tick


@dataclass(frozen=True)
class Outcome:
    """One order for one source, with what the decision log needs."""

    source: Source | None
    order: Order
    agent: Who | None
    request: Request | None = None
    surface: str | None = None


@dataclass(frozen=True)
class Raise:
    conversation: AgentId
    terminal: Terminal | None  # as its launcher has described it


@dataclass(frozen=True)
class Selected:
    """A Scene button was pressed."""

    conversation: AgentId


@dataclass(frozen=True)
class Forgotten:
    agent: AgentId


@dataclass(frozen=True)
class Refused:
    reason: str


Effect = Outcome | Raise | Selected | Forgotten | Refused
