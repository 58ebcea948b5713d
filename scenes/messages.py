"""What agents tell the board (news) and what it tells them (orders).

A lease carries these over the socket as they are, so names and fields here are public.
"""

from collections.abc import Callable
from typing import Annotated, Literal

from msgspec import Meta, Struct

from scenes.model import MAX_STEPS, Ending, FormReply, Name, Request, State


class Message(Struct, frozen=True, tag=str.lower, tag_field="type"):
    pass


class Describe(Message, frozen=True):
    """Empty fields leave what the row already shows."""

    label: str = ""
    cwd: str = ""
    is_automatic: bool = False  # nobody chose this label, so the row is named for its title or project
    command: str = ""  # its program, which tells it from others in that project
    home: str = ""  # where the agent starts, if that is not `cwd`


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


class Progress(Message, frozen=True):
    """With no numbers it changes only the step. A total of 0 means that there is no plan."""

    done: int | None = None
    total: int | None = None
    step: str = ""

    def __post_init__(self) -> None:
        if self.done is None and self.total is None:
            return
        if self.done is None or self.total is None:
            raise ValueError("give both done and total, or neither")
        if min(self.done, self.total) < 0:
            raise ValueError("done and total cannot be negative")
        if max(self.done, self.total) > MAX_STEPS:
            raise ValueError(f"done and total can be at most {MAX_STEPS:,}")
        if self.done > self.total:
            raise ValueError("done cannot be more than total")


class Unheard(Message, frozen=True):
    """Why the row may not be following its agent. With no reason, it is following again."""

    reason: str = ""


class Report(Message, frozen=True):
    """The main agent's state. `stop` and `retry` name a turn, and lapse with the next report without it."""

    state: State
    message: str = ""
    stop: Name | None = None
    retry: Name | None = None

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


class Receipt(Message, frozen=True):
    receipt: int
    delivered: bool = True
    later: bool = False  # the order is being held back, and another receipt will follow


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


Standing = Title | Checkout | Work | Progress | Unheard  # each holds until the next of its type
News = Describe | Standing | Report | Ask | Withdraw | End | Receipt
TurnOrder = Stop | Retry
Order = Answer | TurnOrder

# What can be offered for a turn. Each name is a field of `Report`, and a type in the decision log.
OFFERS: dict[type[TurnOrder], Literal["stop", "retry"]] = {Stop: "stop", Retry: "retry"}

# Whoever asked or offered. The board never calls it: it only names it in effects.
Source = Callable[[Order], None]
