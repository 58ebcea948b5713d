"""The replies that describe the board. They bring in most of the rules, so `wire.py` does without."""

import msgspec

from cuelight.protocol.wire import Error, Ok, Trouble
from scenes.messages import Message
from scenes.recap import Entry
from scenes.screens import RequestText
from scenes.views import RowView, SurfaceView


class DaemonView(msgspec.Struct, frozen=True):
    build: str
    installed_at: str
    started: float  # seconds since the epoch
    on_demand: bool  # A launcher started it, and nobody has chosen its flags.
    approval_timeout: int
    pad_url: str
    lan_url: str
    phone_on_call: bool
    troubles: list[Trouble]


class Snapshot(Message, frozen=True, tag="status"):
    version: int
    surfaces: list[SurfaceView]
    sessions: list[RowView]
    problems: list[str] = []
    shared_codex: str = ""
    page: int = 1  # the one that the surfaces show
    daemon: DaemonView | None = None  # An earlier daemon does not say.
    released: bool | None = None  # Only this machine is told.
    yielded: list[str] = []  # These are ports.


class Recap(Message, frozen=True):
    turns: list[Entry]


class Shown(Message, frozen=True):
    entries: list[Entry]  # as in a recap; the result is that of the last
    result: str = ""
    request: RequestText | None = None


Reply = Ok | Error | Snapshot | Recap | Shown
