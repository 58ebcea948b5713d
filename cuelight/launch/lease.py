"""A launcher's end of a lease. It outlives the daemon, and tells a new one what the old one knew."""

import os
from collections import deque
from collections.abc import Callable
from contextlib import closing, nullcontext, suppress
from itertools import count
from math import inf
from pathlib import Path
from socket import socket as Socket
from typing import TYPE_CHECKING, Any, NamedTuple

import anyio
import msgspec
from anyio.abc import UNIXSocketStream
from anyio.streams.buffered import BufferedByteReceiveStream
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from msgspec.structs import replace

from cuelight.errors import UserError
from cuelight.files import remake_missing
from cuelight.protocol import greeting, transport, wire
from cuelight.protocol.revival import Revival
from hooks.decoding.json_data import BadJson, decode
from hooks.routing.launchers import first_lease, further_lease
from hooks.sessions.feed import Observed
from hooks.sessions.latest import Latest
from scenes import messages
from scenes.model import BUSY, Ending, State, Terminal

if TYPE_CHECKING:
    from cuelight.launch.looks import Looks

RECONNECT = 0.2
AFTER_REFUSAL = 5.0
REMEMBERED_SESSIONS = 32
MOST_MISSED = 256

# The stream holds what is still to be sent.
_Link = tuple[Socket, MemoryObjectReceiveStream[messages.Message]]

_numbers = count(1)
_LOST = (OSError, UserError, anyio.BrokenResourceError, anyio.IncompleteRead)


class Connector(NamedTuple):
    """How a lease reaches the daemon, and who it says it is."""

    connect: Callable[[Path, float], Socket]  # as `transport.connect`
    origin: Callable[[], dict[str, Any]]  # the fields of `wire.Hello`; with a `host`, the daemon is remote
    revives: bool = False  # It starts a daemon again that has died.


UNIX_SOCKET = Connector(transport.connect, greeting.origin, revives=True)


class Lease:
    def __init__(
        self,
        socket: Path,
        kind: str,
        describe: messages.Describe,
        terminal: Terminal,
        demo: bool = False,
        within: str | None = None,
        connector: Connector = UNIX_SOCKET,
    ) -> None:
        """`within` is for a guest, as `wire.LeaseHello` says."""
        self.id = os.urandom(16).hex()
        self.on_row: Callable[[wire.RowUpdate | None], None] = lambda row: None
        self.on_refusal: Callable[[str], None] = lambda reason: None
        self.on_loss: Callable[[], None] = lambda: None  # A failed attempt to connect calls it too.
        self._refusal = ""  # the daemon's reason for refusing the last connection
        self._socket, self.kind, self.describe, self._terminal = socket, kind, describe, terminal
        self._demo, self._within, self._connector = demo, within, connector
        self.stands_in_for: str | None = None  # as `wire.LeaseHello` says
        self.stays = False  # as `wire.LeaseHello` says
        self.is_attached = False  # as `wire.Session` says
        self._row: wire.RowUpdate | None = None
        self._row_is_on_screen = True
        self._awaits_first_word = False
        self._source: messages.Source | None = None
        self._sessions: dict[str, str] = {}  # those that this terminal covers, each with its row's lease
        self._latest = Latest[messages.Message]()
        self._missed = deque[messages.TurnNews](maxlen=MOST_MISSED)  # while there is no daemon
        self._outbox: MemoryObjectSendStream[messages.Message] | None = None
        self._link: _Link | None = None
        self._closed, self._is_over = anyio.Event(), False
        self._looks: list[Looks] = []
        self._noted = ""  # the conversation, as they know it
        self._files: dict[Path, Callable[[], object]] = {}
        # A launcher's guest leaves that to the launcher, which has the user's environment.
        self._revival = Revival(socket) if connector.revives and not within else None

    def take_over(self, lease_id: str, link: Socket | None, report: dict[str, Any] | None) -> None:
        """Continues a reservation, which has sent the hello and this report on `link`."""
        self.id = lease_id
        if report:
            self.say(msgspec.convert(report, messages.Report))
        if link:
            self._adopt(link)

    def ask_for(self, row: int, session: str) -> None:
        """Before it connects, for the place of a lease that was killed."""
        self._row = wire.RowUpdate(row, session or self.id, "", "", "", "")

    @property
    def row_number(self) -> int | None:
        return self._row.row if self._row else None

    @property
    def conversation(self) -> str:
        session = self._row.session.partition("/")[0] if self._row else ""  # A second name has a suffix.
        return "" if session == self.id or session in self._sessions else session

    def looks(self) -> "Looks":
        from cuelight.launch.looks import Looks  # Most launchers follow no file.

        self._looks.append(Looks())
        return self._looks[-1]

    def another(self) -> "Lease":
        """Returns a lease for a further row of the same terminal."""
        other = Lease(self._socket, self.kind, self.describe, self._terminal, connector=self._connector)
        other.id, other._sessions = further_lease(self.id, next(_numbers)), self._sessions
        other.is_attached, other._row_is_on_screen = self.is_attached, False
        other.stays = self.stays
        return other

    def say(
        self, news: messages.News | Observed | wire.Caption, source: messages.Source | None = None
    ) -> None:
        self._source = source or self._source
        if isinstance(news, messages.Report):
            # A guest's result does not end its launcher's turn, so its progress is still to be shown.
            kept = [
                each
                for each in self._latest
                if isinstance(each, messages.Progress) and self._within is not None
            ]
            has_been_shown = news.state is State.SUCCESS and self._outbox  # The next daemon must not show it.
            for each in replace(news, state=State.IDLE) if has_been_shown else news, *kept:
                self._latest.note(each)
        elif isinstance(news, messages.TurnNews) and not self._outbox:
            self._missed.append(news)
        elif not isinstance(news, wire.Caption):
            self._latest.note(news)
        self._send(news)

    def keep_file(self, path: Path, make: Callable[[], object]) -> None:
        """`make` is called whenever it has gone. The daemon watches for that, so that we need not wake."""
        self._files[path] = make
        self._send(wire.Needs(str(path)))

    def await_first_word(self, reason: str) -> None:
        """Until then the row says that it is unheard, for that reason."""
        self._awaits_first_word = True
        self.say(messages.Unheard(reason))

    def note_first_word(self) -> None:
        if self._awaits_first_word:
            self._awaits_first_word = False
            self.say(messages.Unheard())

    def show_row(self, on_screen: bool) -> None:
        """A title must not name our row while the terminal may be displaying another conversation."""
        if on_screen != self._row_is_on_screen:
            self._row_is_on_screen = on_screen
            self._send(wire.Hidden(not on_screen))
        self.on_row(self._row if on_screen and self._outbox else None)

    def cover(self, session: str) -> None:
        self.note_first_word()
        self._sessions.pop(session, None)
        self._sessions[session] = self.id
        self._send(self._covering(session))
        self._note_conversation()

    def uncover(self, session: str) -> None:
        if self._sessions.pop(session, None):
            self._send(wire.Session(session))
            self._note_conversation()

    @property
    def is_connected(self) -> bool:
        return self._outbox is not None

    @property
    def is_busy(self) -> bool:
        return self._latest.report.state in BUSY

    async def end(self, end: messages.End | None = None) -> None:
        """Waits for the daemon to read all that we sent. It does not connect again."""
        self._is_over = True
        if self._outbox:
            self._send(end or messages.End())
            with anyio.move_on_after(wire.ACKNOWLEDGED_WITHIN):
                await self._closed.wait()

    async def keep(self) -> None:
        with closing(self._revival) if self._revival else nullcontext():
            await self._keep()

    async def _keep(self) -> None:
        while True:
            try:
                await self._hold(*(self._link or self._connect()))
            except* _LOST:
                pass
            self._link = self._outbox = None
            self._closed.set()
            self.on_row(None)
            if self._is_over:
                return
            self.on_loss()
            if self._within is not None:  # A guest does not hear when the turn that it spoke of ends.
                self._latest.forget(messages.Progress)
            if self._refusal:
                self.on_refusal(self._refusal)
            await anyio.sleep(AFTER_REFUSAL if self._refusal else RECONNECT)
            self._closed, self._refusal = anyio.Event(), ""
            remake_missing(self._files)
            if self._revival:
                await self._revival.attempt()

    @property
    def _has_heartbeat(self) -> bool:
        """A remote lease has one, because a tunnel can die without closing."""
        return bool(self._connector.origin().get("host"))

    def _note_conversation(self) -> None:
        """Call after anything that `conversation` follows from."""
        before, self._noted = self._noted, self.conversation
        for looks in self._looks if self._noted != before else ():
            looks.stir()

    def _covering(self, session: str) -> wire.Session:
        return wire.Session(session, covers=True, attached=self.is_attached)

    def _send(self, message: messages.Message) -> None:
        if self._outbox:
            with suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
                self._outbox.send_nowait(message)

    def _adopt(self, link: Socket) -> _Link:
        self._outbox, waiting = anyio.create_memory_object_stream[messages.Message](inf)
        self._link = link, waiting
        return self._link

    def _connect(self) -> _Link:
        row = self._row
        hello = wire.LeaseHello(
            self.kind,
            self.id,
            row=row.row if row else None,
            session=row.session if row and row.session != self.id else None,
            terminal=self._terminal,
            describe=self.describe if self.id == first_lease(self.id) and not self._demo else None,
            stays=self.stays,
            heartbeat=self._has_heartbeat,
            demo=self._demo,
            within=self._within,
            stands_in_for=self.stands_in_for,
            **self._connector.origin(),
        )
        link = self._adopt(self._connector.connect(self._socket, 0))
        ours = [session for session, lease in self._sessions.items() if lease == self.id]
        sessions = map(self._covering, ours[-REMEMBERED_SESSIONS:])
        files = [wire.Needs(str(path)) for path in self._files]
        hidden = [] if self._row_is_on_screen else [wire.Hidden(True)]
        for message in hello, self.describe, *hidden, *sessions, *self._missed, *self._latest, *files:
            self._send(message)
        self._missed.clear()
        return link

    async def _hold(self, link: Socket, waiting: MemoryObjectReceiveStream[messages.Message]) -> None:
        assert self._outbox
        stream = await UNIXSocketStream.from_socket(link)
        async with stream, self._outbox, waiting, anyio.create_task_group() as tasks:
            tasks.start_soon(_write, stream, waiting)
            lines = BufferedByteReceiveStream(stream)
            while True:
                with anyio.fail_after(wire.SILENCE_LIMIT if self._has_heartbeat else None):
                    line = await lines.receive_until(b"\n", 2 * wire.LARGEST_PAYLOAD)
                with suppress(BadJson):  # A later daemon may send a message that we do not know.
                    self._hear(decode(line, wire.Downward))

    def _hear(self, message: wire.Downward) -> None:
        match message:
            case wire.Ping():
                remake_missing(self._files)
                self._send(wire.Pong())
            case wire.RowUpdate():
                if self._revival:
                    self._revival.look()
                self._row = message
                self._note_conversation()
                if self.conversation:
                    self.note_first_word()
                self.show_row(self._row_is_on_screen)
            case wire.Error(reason):
                self._refusal = reason
            case messages.Answer() | messages.Stop() | messages.Retry() | messages.Cue():
                if isinstance(message, messages.Answer) and message.ending is Ending.CHOSEN:
                    self._latest.note(messages.Withdraw(message.id))
                if self._source:
                    self._source(message)


async def _write(stream: UNIXSocketStream, waiting: MemoryObjectReceiveStream[messages.Message]) -> None:
    with suppress(anyio.BrokenResourceError):  # The daemon's reason for closing is still to be read.
        async for message in waiting:
            await stream.send(wire.line(message))
