"""The file in which a daemon leaves its rows for the next one. It holds no request, prompt or result."""

import hashlib
import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import psutil
from msgspec import Meta, Struct

from cuelight import paths
from cuelight.files import write_atomically
from hooks.agent_process import Origin
from hooks.decoding.json_data import decode
from hooks.processes import is_alive
from hooks.system import System
from scenes.model import MAX_AGENTS, AgentId, PastSeat, Place

log = logging.getLogger("cuelight")

FORMAT = 1
LARGEST_FILE = 8 << 20
SAME_START = 2.0  # A start time is worked out from the boot time, which drifts.

_UNREADABLE = (OSError, ValueError)


class SavedProcess(Struct, frozen=True):
    pid: Annotated[int, Meta(gt=0, lt=1 << 31)]
    started: float

    @classmethod
    def of(cls, process: psutil.Process) -> "SavedProcess":
        try:
            return cls(process.pid, process.create_time())
        except psutil.Error:  # It has just ended, and will not be found again.
            return cls(process.pid, 0.0)

    def find(self, system: System) -> psutil.Process | None:
        """None if it has ended, even where its pid has been used again."""
        with suppress(psutil.Error):
            process = system.process(self.pid)
            if process and abs(process.create_time() - self.started) < SAME_START and is_alive(process):
                return process
        return None


class SavedConversation(Struct, frozen=True):
    """What it takes to go on watching an agent, and to know its hooks again."""

    name: AgentId
    session: AgentId
    process: SavedProcess
    origin: Origin
    folder: str | None
    launched: bool
    transcript: str = ""


class SavedRow(Struct, frozen=True, omit_defaults=True):
    place: Place
    reconnects: bool = False  # A launcher or a server tells the next daemon about it.
    launcher: SavedProcess | None = None
    conversations: tuple[SavedConversation, ...] = ()
    perishes: bool = False  # Only hooks say that it is busy, and nothing would correct that.
    heard: float | None = None  # seconds since the epoch; only for a row that can expire
    has_left: bool = False  # Its agent did, at the time in `heard`.


class _SavedBoard(Struct, omit_defaults=True):
    format: int
    socket: str
    rows: Annotated[list[SavedRow], Meta(max_length=MAX_AGENTS)]
    seats: Annotated[list[PastSeat], Meta(max_length=MAX_AGENTS)] = []


class Saved(NamedTuple):
    rows: list[SavedRow]
    seats: list[PastSeat]


class _Versioned(Struct):
    format: int


class _Owned(Struct):
    socket: str


class BoardFile:
    """Daemons on different sockets have different agents, so each has a file of its own.

    The usual socket depends on XDG_RUNTIME_DIR, so one home can have several. The first to save its rows
    gets the plain name.
    """

    def __init__(self, socket: Path) -> None:
        self._socket = hashlib.sha256(os.fsencode(socket)).hexdigest()[:12]
        self._numbered = paths.state_folder() / f"board-{self._socket}.json"
        is_usual = socket == paths.socket_path(None) and not self._numbered.exists()
        self.path = paths.state_folder() / "board.json" if is_usual else self._numbered
        self._give_way()

    def read(self) -> tuple[Saved, float]:
        """What it holds, and when that was written. A file that will not do is set aside."""
        if not os.path.lexists(self.path):
            return Saved([], []), 0.0
        try:
            return self._checked(), self.path.stat().st_mtime
        except _UNREADABLE as error:
            aside = self.path.with_suffix(".set-aside")
            with suppress(OSError):
                self.path.replace(aside)
            log.warning("Starting empty: the saved board is set aside as %s (%s)", aside, error)
            return Saved([], []), 0.0

    def write(self, saved: Saved) -> None:
        paths.private(self.path.parent)
        self._give_way()
        write_atomically(self.path, msgspec.json.encode(_SavedBoard(FORMAT, self._socket, *saved)) + b"\n")

    def _give_way(self) -> None:
        """If two daemons write their first file at once, the one that is overwritten moves at its next."""
        with suppress(*_UNREADABLE):
            if decode(self._content(), _Owned).socket != self._socket:
                self.path = self._numbered

    def _content(self) -> bytes:
        if not self.path.is_file() or self.path.stat().st_size > LARGEST_FILE:
            raise ValueError("it is not a file of at most 8 MiB")
        return self.path.read_bytes()

    def _checked(self) -> Saved:
        data = self._content()
        data.decode()  # This refuses what is not UTF-8, which `decode` would mend.
        if (version := decode(data, _Versioned).format) != FORMAT:
            raise ValueError(f"it has format {version}, and this Cuelight reads {FORMAT}")
        saved = decode(data, _SavedBoard)
        if saved.socket != self._socket:
            raise ValueError("it is from a daemon on another socket")
        places = [row.place for row in saved.rows]
        names = [name for place in places for name in place.names]
        if len({place.index for place in places}) < len(places) or len(set(names)) < len(names):
            raise ValueError("it has a row or an agent twice")
        return Saved(saved.rows, saved.seats)
