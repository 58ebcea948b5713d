"""What a finder is told and what it tells: one JSON object a line, when there is a pipe between."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal
from zlib import crc32

from msgspec import Struct

from scenes.frame import Control, Light
from scenes.messages import Message
from scenes.touches import Touch
from surface.midi.match import Listing, Port
from surface.midi.profile import Spec

ROOT = Path(__file__).resolve().parents[2]
_BOTH_ENDS_RUN = ("cuelight/__init__.py", "scenes/frame.py", "scenes/grid/presses.py", "scenes/touches.py")


def checksum() -> int:
    """Differs between two versions of Cuelight that might not understand each other on this pipe."""
    own = sorted((ROOT / "surface/midi").rglob("*.py"), key=Path.as_posix)
    files = [*own, *(ROOT / name for name in _BOTH_ENDS_RUN)]
    return crc32("".join(path.read_text("utf-8") for path in files).encode())


class Greeting(Message, frozen=True):
    """The MIDI process says this first. It must keep its shape in every version."""

    edition: int  # This is its `checksum()`.


class Note(Struct, frozen=True):
    """What the next finder must know of a device, for as long as that stays plugged in."""

    port: Port
    plug_stamp: int | None
    state: Literal["yielded", "silent", "reclaimed"]  # A reclaimed one is taken even if it is in use.


# The first message to it is one of these two. Each `at` is the time of sending, on the board's clock.


class Start(Message, frozen=True):
    """Drive every device that fits these profiles, or only the one that is named."""

    profiles: dict[str, Spec]
    source: str | None = None
    sink: str | None = None
    unit: str = ""  # This is the `device` setting, which the two above override.
    python: tuple[str, ...] = ()  # This is the `midi_python` setting.
    monitor: list[Port] = []  # The raw messages of these inputs are passed on.
    notes: list[Note] = []
    reclaim: bool = False  # A person has just asked for the devices that are there now.
    at: float = 0.0


class Look(Message, frozen=True):
    """List the ports, try to open these pairs of input and output, send a `Survey`, and end."""

    pairs: list[tuple[Port, Port]]
    python: tuple[str, ...] = ()
    at: float = 0.0


class Beat(Message, frozen=True):
    """The daemon sends this on each beat, for as long as the lights can be trusted."""

    at: float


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
    port: Port
    identity: bytes | None


class Lost(Message, frozen=True):
    surface: str


class Problems(Message, frozen=True):
    """Everything that is wrong at present."""

    lines: list[str]


class RawMessage(Message, frozen=True):
    port: Port
    data: bytes
    is_sent: bool  # The driver has sent it, and not the device.


class Notes(Message, frozen=True):
    notes: list[Note]


class Alive(Message, frozen=True):
    pass


Upward = Found | Lost | Touch | Problems | Notes | RawMessage | Alive | Survey
Tell = Callable[[Upward], None]  # called on any thread
