"""What the world tells the checker, in plain values. Times leave out sleep."""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple

APPROVE, REJECT, STOP, RETRY, GO_THERE = "approve", "reject", "stop", "retry", "go there"
CUE, NEXT = "cue", "next"
CUES = ("Continue", "Commit")  # the settings' own; Retry sends the first
RUNNING, ASKING, AT_REST, GONE = "running", "asking", "at rest", "gone"


@dataclass(eq=False)
class Question:
    """A request, as its agent knows it. No two have the same text."""

    agent: str
    text: str
    needs_hold: bool = False
    options: tuple[str, ...] = ()  # empty for an approval
    is_for_pad: bool = True  # if not, the pad only shows it
    timeout: float | None = None  # None while the agent's own prompt is live
    hides_prompt: bool = False


@dataclass(eq=False)
class Contact:
    """A finger on a surface, and what its control showed when it came down."""

    surface: str
    control: object
    meaning: str = ""  # a verdict, an option's number, or another of the words above; empty if it was dark
    agent: str = ""
    text: str = ""  # of the request
    words: str = ""  # of a cue or Retry
    text_when_aimed: str = ""  # a moment earlier, when the person last looked
    wants_hold: bool = False
    grid: str = ""  # the connection that heard it; a device says nothing of fingers from before that
    down: float = inf
    up: float = inf
    release_is_lost: bool = False
    light_has_changed: bool = False
    is_spent: bool = False


class Sight(NamedTuple):
    """One row as a person reads it on one surface."""

    agent: str
    state: str
    offered: str  # the text of the request whose answers are lit
    can_stop: bool
    could_offer: bool  # a grid shows options only in its selected row
    can_cue: bool
    is_unseen: bool  # it shows a result or a failure as such
