"""The socket protocol: one JSON object per line. No message from a client answers a request."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from cuelight.protocol import exchange, greeting
from hooks.decoding.abridge import MOST_VALUES, abridged
from hooks.decoding.cutter import was_cut
from hooks.decoding.json_data import BadJson, TooLarge, decode
from hooks.sessions.feed import Observed
from scenes import messages
from scenes.messages import Message
from scenes.model import Name, State, Terminal

VERSION = greeting.VERSION
LARGEST_LINE = 64 << 20  # It is cut down as it arrives.
LARGEST_PAYLOAD = 16 << 20
ACKNOWLEDGED_WITHIN = 1.0
SILENCE_LIMIT = exchange.SILENCE_LIMIT
RECALLED = "no other lease reports that conversation now"  # to a stand-in that was kept out

Host = Annotated[str, Meta(max_length=256)]


# The first line of a connection says what it is for.


class Hello(Message, frozen=True, kw_only=True, tag=lambda name: name.removesuffix("Hello").lower()):
    version: int
    pid: int = 0
    host: Host = ""  # set by a client that knows it is elsewhere
    hostname: Host = ""


class HookHello(Hello, frozen=True):
    """Followed by that many bytes of context, and of payload."""

    kind: Name
    context: Annotated[int, Meta(ge=0, le=1 << 16)]
    payload: Annotated[int, Meta(ge=0)]


class LeaseHello(Hello, frozen=True):
    kind: Name
    id: Name
    row: int | None = None
    session: Name | None = None
    terminal: Terminal | None = None
    describe: messages.Describe | None = None  # It leads to the row that this command or folder has had.
    stays: bool = False  # If the connection closes before an `end`, its agent may have died.
    heartbeat: bool = False
    demo: bool = False  # Its requests are made up, so they are not logged, and it may show captions.
    # Set by a guest, which speaks in the row of the launcher above it if there is one. It is that
    # launcher's CUELIGHT_LEASE, or empty.
    within: str | None = None
    stands_in_for: Name | None = None  # It has no row while an attached terminal reports this conversation.


class ReportHello(Hello, frozen=True):
    id: Name
    state: State | None  # Null removes the row.
    label: str = ""
    cwd: str = ""
    message: str = ""


class ProgressHello(Hello, frozen=True):
    """For the row of that `report`, or with no `id`, as a guest."""

    id: Name | None = None
    within: str = ""
    cwd: str = ""
    done: int | None = None
    total: int | None = None
    step: str = ""


class Screen(msgspec.Struct, frozen=True):
    """Where `cuelight status` prints."""

    build: str
    utc_offset: int
    width: Annotated[int, Meta(ge=1)]
    is_terminal: bool
    variables: dict[str, str]  # those that choose colours


class StatusHello(Hello, frozen=True):
    line: Literal["plain", "plain-in-tmux", "tmux", "json"] | None = None  # The reply is "=" and that line.
    screen: Screen | None = None  # The reply may be "=" and the whole status, drawn for that.


class ViaHello(Hello, frozen=True):
    """From a shared socket. The client's own first line follows, and counts as that of this `host`."""


class QuitHello(Hello, frozen=True):
    pass


class RestartHello(Hello, frozen=True):
    pass


class ReclaimHello(Hello, frozen=True):
    pass


class NextHello(Hello, frozen=True):
    pass


class PadHello(Hello, frozen=True):
    lan: bool = False


class RecapHello(Hello, frozen=True):
    seconds: Annotated[float, Meta(ge=0)]
    reads_files: bool = False  # It adds the stored turns itself, if it is on this machine.


class ShowHello(Hello, frozen=True):
    which: str | None = None  # By default, it is the first that needs the user.


class SeenHello(Hello, frozen=True):
    turn: Name  # its id in a recap


ReadingHello = RecapHello | ShowHello | SeenHello
Opening = (
    HookHello
    | LeaseHello
    | ReportHello
    | ProgressHello
    | StatusHello
    | QuitHello
    | RestartHello
    | ReclaimHello
    | NextHello
    | PadHello
    | ReadingHello
    | ViaHello
)


# Replies. The others are in replies.py.


class Ok(Message, frozen=True, omit_defaults=True):
    url: str = ""
    fingerprint: str = ""  # of the certificate at that URL


class Error(Message, frozen=True):
    message: str


class Trouble(msgspec.Struct, frozen=True):
    part: str
    detail: str
    fix: str

    @property
    def line(self) -> str:
        return f"{self.detail} ({self.fix})" if self.detail.endswith("?") else f"{self.detail}; {self.fix}"


# On a lease, beside the news and orders of scenes.messages


class Session(Message, frozen=True):
    """The conversation now in this row. With `covers`, its hooks add nothing and are let through."""

    id: Name
    covers: bool = False
    attached: bool = False  # We hear it from a server, whose own row for it is then left out.


class Caption(Message, frozen=True):
    text: str
    for_a_screen: str = ""  # if the text speaks of a grid


class Needs(Message, frozen=True):
    """The launcher can make this file again, and wants a `Ping` whenever it has gone."""

    path: Annotated[str, Meta(max_length=4096)]


class Hidden(Message, frozen=True):
    """Whether the terminal may be showing another conversation than this row's."""

    is_hidden: bool


class Pong(Message, frozen=True):
    pass


class Ping(Message, frozen=True):
    pass


class RowUpdate(Message, frozen=True, tag="row"):
    row: int
    session: str
    place: str
    accent: str
    label: str
    asking: str
    name: str = ""  # It is empty until the row has been described.
    brief: str = ""
    unread: bool = False


Upward = messages.News | Session | Observed | Caption | Needs | Hidden | Pong
Downward = messages.Order | RowUpdate | Ping | Error

_UPWARD_TYPES = {shape.__struct_config__.tag for shape in Upward.__args__}


class _Typed(msgspec.Struct):
    type: str


def read_opening(data: bytes) -> Opening:
    """This and the next raise ValueError."""
    hello: Opening = _read(data, Opening)
    return hello


def read_upward(data: bytes) -> Upward | Error | None:
    """None for a type of message that only a later Cuelight knows.

    Bad progress is not worth a row and its Stop, so that gives an error to send back, and the lease goes on.
    """
    try:
        message: Upward = _read(data, Upward)
    except BadJson as error:
        if (kind := _read(data, _Typed).type) not in _UPWARD_TYPES:
            return None
        if kind != "progress":
            raise
        return Error(f"bad progress: {error}")
    return message


def warm_up() -> None:
    """Builds the decoder, which a lease's first message would otherwise wait for."""
    read_upward(line(Pong()))


def _read(data: bytes, shape: Any) -> Any:
    if was_cut(data):
        raise TooLarge
    message = decode(data, shape)
    return message if len(data) < MOST_VALUES else abridged(message)  # A short one cannot be over any limit.


def line(message: Message) -> bytes:
    return greeting.line(msgspec.to_builtins(message))
