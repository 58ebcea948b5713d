"""The words that agents, the board and surfaces share."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from scenes.states import BUSY as BUSY
from scenes.states import WAITING as WAITING
from scenes.states import State as State

MAX_AGENTS = 256
MAX_REQUESTS = 64  # for each agent
MAX_PENDING = 1024  # for all agents together
MAX_PENDING_TEXT = 16_000_000  # characters of detail
MAX_OPTIONS = 4  # on a grid
MAX_QUESTIONS, MAX_FORM_OPTIONS = 16, 32  # in a form, and for each of its questions
LONGEST_TYPED = 4000  # characters in one answer, over all its questions
LONGEST_PATH = 1024
LONGEST_SUMMARY = 500
LONGEST_DETAIL = 100_000
ROWS_PER_PAGE = 8
MAX_WINDOWS = 4  # of a quota
MAX_CALLS = 16  # running at once, as far as a row keeps them

NO_ROW = f"no row for another agent: the limit is {MAX_AGENTS}"
HOST_MARK = "\x1f"  # What follows this in a host tells apart two machines that go by one name.

UNKNOWN_TASK = "?"  # It stands for the task of a seat that has been stored.

Name = Annotated[str, Meta(min_length=1, max_length=256)]

RESULTS = frozenset({State.SUCCESS, State.ERROR, State.CANCELLED})


def looks_unheard(state: State, unread: bool, reason: str | None) -> bool:
    """Whether a row's light gives way to that doubt. One that already calls for its user does not."""
    return bool(reason) and not unread and state in (State.IDLE, State.RUNNING, State.CANCELLED)


class AgentId(NamedTuple):
    host: str  # Empty on the daemon's own machine. It says whose row this is.
    kind: str
    session: str

    @property
    def host_name(self) -> str:
        return self.host.partition(HOST_MARK)[0]


class Prompt(StrEnum):
    """Where the agent's own prompt is while a request is pending."""

    SHOWN = "shown"
    HIDDEN = "hidden"  # it appears once the request is handed back
    NONE = "none"


class RequestKind(StrEnum):
    """What an approval is for."""

    READ = "read"
    EDIT = "edit"
    SHELL = "shell"
    NETWORK = "network"
    TOOL = "tool"  # of an MCP server
    PLAN = "plan"
    OTHER = "other"


class Ending(StrEnum):
    CHOSEN = "chosen"
    WITHDRAWN = "withdrawn"
    EXPIRED = "expired"
    HANDED_BACK = "handed_back"


class FormOption(Struct, frozen=True):
    label: str
    description: str = ""


class FormQuestion(Struct, frozen=True):
    """One question of a form."""

    text: str
    options: tuple[FormOption, ...] = ()
    multiple: bool = False  # several options may be chosen
    typed: bool = False  # text may be typed, in place of a single choice or beside several


class FormReply(Struct, frozen=True):
    """What a person has filled in for one question."""

    chosen: tuple[int, ...] = ()  # positions among its options
    text: str = ""

    def in_words(self, question: FormQuestion) -> list[str]:
        return self.among([option.label for option in question.options])

    def among(self, labels: Sequence[str]) -> list[str]:
        return [*(labels[index] for index in self.chosen), *filter(None, [self.text])]


def form_in_words(form: tuple[FormQuestion, ...]) -> str:
    """Each question and what its options mean, for a reader that cannot show a form."""
    parts = []
    for question in form:
        meanings = [f"{each.label}: {each.description}" for each in question.options if each.description]
        parts += [question.text, "\n".join(meanings)]
    return "\n\n".join(filter(None, parts))


def options_for_a_grid(form: tuple[FormQuestion, ...]) -> tuple[str, ...]:
    """Empty, unless the form is one single choice that fits."""
    match form:
        case [FormQuestion(options=options, multiple=False)] if len(options) <= MAX_OPTIONS:
            return tuple(option.label for option in options)
    return ()


class Request(Struct, frozen=True):
    """An approval, or with `question` set, something to answer.

    A grid can answer a single choice among `options`. A screen can also fill in a `form`.
    """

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
    form: tuple[FormQuestion, ...] = ()
    takes_reason: bool = False  # text that is typed with a rejection would reach the agent
    kind: str = ""  # a RequestKind; any other is taken for `shell` if there is a command, or else `other`
    summary_has_command: bool = False  # in some other form, such as among a tool's arguments
    rejected_with: str = ""  # the agent rejects all of its requests that share this together
    # The board fills these in.
    brief: str = ""  # the summary with its command, but with no shell around that and its inert text folded
    heading: str = ""  # as much of the summary as the detail and the command do not repeat

    @property
    def blocks(self) -> bool:
        return self.timeout is not None and not self.free

    @property
    def choices(self) -> tuple[str, ...]:
        if self.keyboard_only or len(self.options) > MAX_OPTIONS:
            return ()
        return self.options if self.question else ("approve", "reject")

    @property
    def size(self) -> int:
        """The characters that it keeps in memory, as far as they are many."""
        options = (option for question in self.form for option in question.options)
        in_options = sum(len(option.label) + len(option.description) for option in options)
        texts = (
            self.heading[LONGEST_SUMMARY:],
            self.command,
            self.detail,
            *(question.text for question in self.form),
        )
        return sum(map(len, texts)) + in_options


class Clues(Struct, frozen=True, omit_defaults=True):
    """What a row's name is made from, beside its label."""

    label_is_automatic: bool = False
    title: str | None = None  # None until its agent has said whether there is one
    command: str = ""
    home: str = ""  # where its agent started
    directory: str = ""  # where it is now, if it has said
    project: str = ""  # this and the next two are empty outside a repository
    branch: str = ""
    worktree: str = ""


class Record(Struct, frozen=True, kw_only=True):
    """Of one turn. Its text is safe to show, its times are since the epoch, and what is unknown is None."""

    id: str
    name: str | None = None  # what its agent calls it
    state: State = State.RUNNING  # until it ends; IDLE if we did not hear how it ended
    prompt: str | None = None
    began: float | None = None
    ended: float | None = None
    result: str = ""
    asks: bool = False
    files: int | None = None
    added: int | None = None
    removed: int | None = None
    commands: int | None = None
    failed: tuple[str, ...] | None = None  # the latest commands whose last run has failed
    risky: tuple[str, ...] | None = None  # the first things that would have needed a hold, and ran unasked
    more_risky: int = 0
    seen: bool = False


class Seat(Struct, frozen=True, omit_defaults=True):
    """What a newcomer is known again by."""

    host: str
    folder: str
    kind: str
    program: str = ""
    label: str = ""  # if a person has chosen it
    task: str = ""  # as in `Describe`


class PastSeat(Struct, frozen=True):
    seat: Seat
    index: Annotated[int, Meta(ge=0, lt=MAX_AGENTS)]
    time: float  # when it was last taken or left, in seconds since the epoch


class Place(Struct, frozen=True):
    """What a row keeps through a restart. It holds nothing of any request."""

    index: Annotated[int, Meta(ge=0, lt=MAX_AGENTS)]
    names: Annotated[tuple[AgentId, ...], Meta(min_length=1)]  # the conversation that it shows comes last
    label: str
    cwd: str
    state: State
    unread: bool
    may_have_ended: bool = False  # its turn was under way, and its end would not be reported again
    clues: Clues = Clues()
    failure_is_seen: bool = False
    seat: Seat | None = None
    since: float | None = None  # seconds since the epoch, for its state
    message: str = ""
    unseen_risks: tuple[str, ...] = ()
    turn: Record | None = None  # the last one to end
    open_turn: Record | None = None


class Terminal(Struct, frozen=True):
    """Where a launcher runs, as far as it can tell."""

    tmux_socket: str = ""
    tmux_pane: str = ""
    tty: str = ""
    variables: dict[str, str] = {}  # those that the setting go_there names
    desktop: dict[str, str] = {}  # those that lead to its display
