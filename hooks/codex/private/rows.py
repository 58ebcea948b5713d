"""The rows of the threads on one terminal's private server."""

from collections.abc import Callable

from msgspec.structs import replace

from hooks.codex.server.screens import Sign
from hooks.plugin.terminal_rows import TerminalRows
from scenes.messages import Describe, End, News, Order, Report, Source, Unheard
from scenes.model import BUSY, State

CUT_SHORT = "Codex's app-server ended in the middle of the turn"


class PrivateRows:
    """The terminal's row follows the thread that was last opened or given a prompt: the one on screen."""

    def __init__(self, rows: TerminalRows, on_switch: Callable[[str], None] = lambda thread: None) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self._rows, self._on_switch = rows, on_switch
        self._found: set[str] = set()  # If several were loaded before we connected, any may be on screen.
        self._source: Source | None = None
        self._is_lost = False

    async def notice(self, thread: str, folder: str, sign: Sign) -> None:
        self._found = self._found | {thread} if sign is Sign.FOUND else set()
        self._rows.show(thread)
        self._on_switch(thread)

    def shows(self, thread: str) -> bool | None:
        return None if len(self._found) > 1 else thread == self._rows.front

    def lose_server(self) -> None:
        """Every thread has ended by now. A failure stays, since the next server knows nothing of it."""
        if not self._is_lost:
            self._is_lost, self._found, state = True, set(), self._rows.report.state
            self._rows.terminal_row().say(
                Unheard("its app-server was lost, and its chat has not come back yet")
            )
            if state in (*BUSY, State.ERROR):
                failure = self._failure() if state is State.ERROR else Report(State.ERROR, CUT_SHORT)
                self._rows.say(self._rows.front, failure, self._obey)

    def hear(self, thread: str, news: News, source: Source) -> None:
        if self._is_lost:
            self._is_lost = False
            self._rows.terminal_row().say(Unheard())
        self._source, state, on_screen = source, self._rows.report.state, thread == self._rows.front
        match news:
            case End() if on_screen:
                if state in (*BUSY, State.ERROR):  # Only a loss ends those.
                    return
                news = Report(State.IDLE)
            case Describe(cwd=""):
                return  # The launcher's label stands.
            case Describe():
                news = Describe(cwd=news.cwd)
            case Report(State.IDLE) if on_screen and state is State.ERROR:
                news = replace(self._failure(), cue=news.cue)
        self._rows.say(thread, news, self._obey)

    def _obey(self, order: Order) -> None:
        """A thread outlasts a connection to its server, and any source finds the thread that is meant."""
        if self._source:
            self._source(order)

    def _failure(self) -> Report:
        return replace(self._rows.report, retry=None, cue=None)
