"""What goes into the board, and what comes out."""

from dataclasses import dataclass

from scenes.frame import Control, Target
from scenes.legend import RowView
from scenes.messages import News, Order, Source
from scenes.model import AgentId, Request, Terminal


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
    """A surface has arrived, or cannot vouch for its input (a stall, sleep) and starts afresh."""

    surface: str


@dataclass(frozen=True)
class Detached:
    surface: str


@dataclass(frozen=True)
class Down:
    surface: str
    control: Control
    target: Target | None  # what that surface displayed there


@dataclass(frozen=True)
class Up:
    surface: str
    control: Control
    cancelled: bool = False  # the finger slid off


@dataclass(frozen=True)
class Tick:
    pass


Event = Said | Leased | Joined | Watched | Attached | Detached | Down | Up | Tick


@dataclass(frozen=True)
class Outcome:
    """One order for one source, with what the decision log needs."""

    source: Source | None
    order: Order
    row: RowView | None
    request: Request | None = None
    surface: str | None = None


@dataclass(frozen=True)
class Raise:
    terminal: Terminal


@dataclass(frozen=True)
class Forgotten:
    agent: AgentId


@dataclass(frozen=True)
class Refused:
    reason: str


Effect = Outcome | Raise | Forgotten | Refused
