"""The words that agents, the board and surfaces share."""

from enum import StrEnum
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

MAX_AGENTS = 256
MAX_REQUESTS = 64  # for each agent
MAX_PENDING = 1024  # for all agents together
MAX_PENDING_TEXT = 16_000_000  # characters of detail
MAX_OPTIONS = 4
LONGEST_LABEL = 80
LONGEST_PATH = 1024
LONGEST_DETAIL = 100_000
ROWS_PER_PAGE = 8

Name = Annotated[str, Meta(min_length=1, max_length=256)]


class State(StrEnum):
    IDLE = "idle"
    RUNNING = "running"
    WAITING_FOR_APPROVAL = "waiting_for_approval"
    WAITING_FOR_REPLY = "waiting_for_reply"
    SUCCESS = "success"
    ERROR = "error"
    CANCELLED = "cancelled"


WAITING = frozenset({State.WAITING_FOR_APPROVAL, State.WAITING_FOR_REPLY})
BUSY = WAITING | {State.RUNNING}


class AgentId(NamedTuple):
    host: str  # empty on the daemon's own machine
    kind: str
    session: str


class Prompt(StrEnum):
    """Where the agent's own prompt is while a request is pending."""

    SHOWN = "shown"
    HIDDEN = "hidden"  # it appears once the request is handed back
    NONE = "none"


class Ending(StrEnum):
    CHOSEN = "chosen"
    WITHDRAWN = "withdrawn"
    EXPIRED = "expired"
    HANDED_BACK = "handed_back"


class Request(Struct, frozen=True):
    """An approval, or with `question` set, a single choice among `options`."""

    id: Name
    summary: str
    tool: str = ""
    detail: str = ""
    command: str = ""  # checked against the hold patterns
    question: bool = False
    options: tuple[str, ...] = ()
    keyboard_only: bool = False
    prompt: Prompt = Prompt.NONE
    # Set when something is blocked on the answer, and so must be let go if nobody can give one.
    timeout: Annotated[float, Meta(gt=0, le=86400)] | None = None
    rank: int = 0  # among prompts that are all shown, the lowest rank is in front
    hold: bool = False  # Approve must be held, whatever the command; the summary says why
    free: bool = False  # the `timeout` is only a limit that its user chose; nothing is blocked meanwhile

    @property
    def blocks(self) -> bool:
        return self.timeout is not None and not self.free

    @property
    def choices(self) -> tuple[str, ...]:
        if self.keyboard_only or len(self.options) > MAX_OPTIONS:
            return ()
        return self.options if self.question else ("approve", "reject")


class Place(Struct, frozen=True):
    """What a row keeps through a restart. It holds nothing of any request."""

    index: Annotated[int, Meta(ge=0, lt=MAX_AGENTS)]
    names: Annotated[tuple[AgentId, ...], Meta(min_length=1)]  # the conversation that it shows comes last
    label: str
    cwd: str
    state: State
    unread: bool
    may_have_ended: bool = False  # its turn was under way, and its end would not be reported again


class Terminal(Struct, frozen=True):
    """Where a launcher runs, as far as it can tell."""

    tmux_socket: str = ""
    tmux_pane: str = ""
    tty: str = ""
    variables: dict[str, str] = {}
