"""What agents tell the board (news) and what it tells them (orders).

A lease carries these over the socket as they are, so names and fields here are public.
"""

from collections.abc import Callable
from typing import Annotated, Literal

from msgspec import Meta, Struct

from scenes.model import Ending, FormReply, Name, Request, State
from scenes.states import MAX_STEPS, check_progress

Time = Annotated[float, Meta(ge=0, le=1e11)]  # seconds since the epoch
Count = Annotated[int, Meta(ge=0, le=1 << 40)]


class Message(Struct, frozen=True, tag=str.lower, tag_field="type"):
    pass


class Describe(Message, frozen=True):
    """Empty fields leave what the row already shows."""

    label: str = ""
    cwd: str = ""
    is_automatic: bool = False  # nobody chose this label, so the row is named for its title or project
    command: str = ""  # its program, which tells it from others in that project
    home: str = ""  # where the agent starts, if that is not `cwd`
    task: str = ""  # a digest of what it runs to the end, or of an editor's session; it is never stored


class Title(Message, frozen=True):
    """The title that a person has given the conversation. Empty if there is none."""

    text: str
    is_assumed: bool = False  # the agent may have made it up, so it counts only if the row knows no better


class Checkout(Message, frozen=True):
    """The repository that the agent started in, and what it has checked out now."""

    project: str = ""
    branch: str = ""
    worktree: str = ""


class Work(Message, frozen=True):
    calls: dict[str, str] = {}  # the tools and commands that are running, in words, by any id
    subagents: Annotated[int, Meta(ge=0, le=MAX_STEPS)] | None = None
    context: Annotated[float, Meta(ge=0, le=1)] | None = None  # how much of the model's is in use
    background: Annotated[int, Meta(ge=0, le=MAX_STEPS)] | None = None  # commands that outlast their turn


class Stalled(Message, frozen=True):
    """Why the agent cannot go on for now, as at a rate limit. With no reason, it can."""

    reason: str = ""
    until: Time | None = None


class Mode(Message, frozen=True):
    """Its permission mode, in a word or two. With no name, that is not known."""

    name: str = ""
    unsupervised: bool = False  # It runs commands without asking a person.


class Window(Struct, frozen=True):
    name: str  # such as "5h" or "week"
    used: Annotated[float, Meta(ge=0, le=1)]
    resets: Time | None = None


class Quota(Message, frozen=True):
    windows: tuple[Window, ...] = ()


class Prompted(Message, frozen=True):
    """A turn begins, with no text if the agent has begun it by itself."""

    text: str = ""
    tells_calls: bool = True  # Each of its commands and edits will be told, so they can be counted.


class Ran(Message, frozen=True):
    """A command, or any other call that may have been risky, has run."""

    command: str = ""  # checked against the hold patterns
    words: str = ""  # for a call that is no command
    failed: bool = False
    asked: bool | None = False  # A person was asked first. None if that is not known.
    hold: bool = False  # A request for it would have needed a hold, whatever the command.


class Change(Struct, frozen=True):
    path: str
    added: Count = 0  # lines
    removed: Count = 0


class Changed(Message, frozen=True):
    files: tuple[Change, ...] = ()
    is_whole: bool = False  # These replace all that were told for this turn.


class Progress(Message, frozen=True):
    """With no numbers it changes only the step. A total of 0 means that there is no plan."""

    done: int | None = None
    total: int | None = None
    step: str = ""

    def __post_init__(self) -> None:
        check_progress(self.done, self.total)


class Unheard(Message, frozen=True):
    """Why the row may not be following its agent. With no reason, it is following again."""

    reason: str = ""


class Report(Message, frozen=True):
    """The main agent's state. `stop`, `retry` and `cue` name a turn, and lapse with a report without it."""

    state: State
    message: str = ""
    stop: Name | None = None
    retry: Name | None = None
    cue: Name | None = None
    turn: Name | None = None  # the one whose result this is; told again, it is not a new result

    def turn_for(self, order: "type[TurnOrder]") -> str | None:
        """The turn for which it offers that kind of order."""
        turn: str | None = getattr(self, OFFERS[order])
        return turn


class Ask(Message, frozen=True):
    request: Request


class Withdraw(Message, frozen=True):
    """The request is settled, or with `to_keyboard`, only the agent's own prompt can still settle it."""

    id: Name
    to_keyboard: bool = False


class End(Message, frozen=True):
    linger: bool = False  # leave the result up for a moment
    stay: bool = False  # Its user has not quit it, so leave up whatever is still to be seen.
    reason: str = ""  # with `stay`, what it has died of; a turn that was under way has then failed
    is_unconfirmed: bool = False  # It may come back, or prove to have been quit, so that failure can wait.


class Receipt(Message, frozen=True):
    receipt: int
    delivered: bool = True
    later: bool = False  # the order is being held back, and another receipt will follow
    reason: str = ""  # why it was not delivered


class Answer(Message, frozen=True):
    id: str
    ending: Ending
    receipt: int
    index: int | None = None
    choice: str | None = None
    reason: str | None = None  # typed with a rejection
    replies: tuple[FormReply, ...] | None = None  # one for each question
    limit: str | None = None  # in words, if it was handed back for reaching one

    @property
    def approves(self) -> bool:
        """For a request that is no question. Approve is the first of its two choices."""
        return self.index == 0


class Stop(Message, frozen=True):
    turn: str
    receipt: int


class Retry(Message, frozen=True):
    turn: str
    receipt: int


class Cue(Message, frozen=True):
    """A prompt for an agent that is idle."""

    turn: str
    receipt: int
    text: str


LOST = End(stay=True, reason="its connection was lost", is_unconfirmed=True)

Doing = Title | Work | Progress | Stalled | Mode | Quota  # These are about one conversation.
Standing = Doing | Checkout | Unheard  # each holds until the next of its type
TurnNews = Prompted | Ran | Changed  # each adds to the record of the turn
News = Describe | Standing | TurnNews | Report | Ask | Withdraw | End | Receipt
TurnOrder = Stop | Retry | Cue
Order = Answer | TurnOrder

# What can be offered for a turn. Each name is a field of `Report`, and a type in the decision log.
OFFERS: dict[type[TurnOrder], Literal["stop", "retry", "cue"]] = {Stop: "stop", Retry: "retry", Cue: "cue"}

# Whoever asked or offered. The board never calls it: it only names it in effects.
Source = Callable[[Order], None]
