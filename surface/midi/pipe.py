"""What a finder is told and what it tells: one JSON object a line, when there is a pipe between."""

from collections.abc import Callable

from scenes.frame import Control, Light
from scenes.messages import Message
from scenes.touches import Touch
from surface.midi.match import Listing, Port
from surface.midi.profile import Spec

# The first message is one of these two.


class Start(Message, frozen=True):
    """Drive every device that fits these profiles, or only the one on the ports named."""

    profiles: dict[str, Spec]
    source: str | None = None
    sink: str | None = None
    overhear: list[Port] = []  # pass on the raw messages of these inputs


class Look(Message, frozen=True):
    """List the ports, try to open these pairs of input and output, send a `Survey`, and end."""

    pairs: list[tuple[Port, Port]]


class Beat(Message, frozen=True):
    """Comes on each beat, for as long as the lights can be trusted."""


class Show(Message, frozen=True):
    surface: str
    changes: list[tuple[Control, Light]]
    at: float


Downward = Beat | Show


class Survey(Message, frozen=True):
    system: str
    listing: Listing
    failure: str = ""  # why there is no MIDI system
    refusals: list[str] = []  # for each pair, why it cannot be opened, or nothing


class Found(Message, frozen=True):
    surface: str
    profile: str
    identity: bytes | None


class Lost(Message, frozen=True):
    surface: str


class Problems(Message, frozen=True):
    """Everything that is wrong at present."""

    lines: list[str]


class Overheard(Message, frozen=True):
    port: Port
    data: bytes


class Alive(Message, frozen=True):
    pass


Upward = Found | Lost | Touch | Problems | Overheard | Alive
Tell = Callable[[Upward], None]  # called on any thread
