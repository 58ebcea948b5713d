"""The threads of one terminal's private server, folded into that terminal's single row."""

from collections.abc import Callable

from msgspec.structs import replace

from hooks.codex.server.screens import Sign
from hooks.sessions.latest import Latest
from scenes.messages import (
    Ask,
    Describe,
    Doing,
    End,
    News,
    Progress,
    Receipt,
    Report,
    Source,
    TurnNews,
    Unheard,
)
from scenes.model import BUSY, Prompt, State

CUT_SHORT = "Codex's app-server ended in the middle of the turn"


class OneRow:
    """The row follows the thread that was last opened or given a prompt: the one on screen."""

    def __init__(self, say: Callable[[News, Source | None], None], switch: Callable[[str], None]) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self._say, self._switch = say, switch
        self._shown: str | None = None  # The row also goes to a thread that starts a turn out of sight.
        self._current: str | None = None
        self._turns: dict[str, str | None] = {}
        self._latest: dict[str, Latest[News]] = {}  # for when a thread comes back to the screen
        self._report = Report(State.IDLE)  # the last one of the thread on screen
        self._is_lost = False

    async def notice(self, thread: str, folder: str, sign: Sign) -> None:
        self._shown = None if sign is Sign.FOUND and self._turns else thread
        if thread in self._turns:
            self._turn_to(thread)

    def shows(self, thread: str) -> bool | None:
        return None if self._shown is None else thread == self._shown

    def lose_server(self) -> None:
        """Every thread has ended by now. A failure stays, since the next server knows nothing of it."""
        if not self._is_lost:
            self._is_lost = True
            self._say(Unheard("its app-server was lost, and its chat has not come back yet"), None)
            if self._report.state in (*BUSY, State.ERROR):
                has_failed = self._report.state is State.ERROR
                self._report = self._failure() if has_failed else Report(State.ERROR, CUT_SHORT)
                self._say(self._report, None)

    def hear(self, thread: str, news: News, source: Source) -> None:
        if self._is_lost:
            self._is_lost = False
            self._say(Unheard(), source)
        turn = news.stop if isinstance(news, Report) else None
        if not isinstance(news, End | Receipt) and (
            thread not in self._turns or turn not in (None, self._turns[thread])
        ):
            self._turns[thread] = turn
            self._turn_to(thread)

        on_screen = thread == self._current
        match news:
            case End():
                self._turns.pop(thread, None)
                self._latest.pop(thread, None)
                if on_screen and self._report.state not in (*BUSY, State.ERROR):  # Only a loss ends those.
                    self._say(Report(State.IDLE), source)
            case Ask(request) if not on_screen:
                self._say(Ask(replace(request, prompt=Prompt.NONE, keyboard_only=True)), source)
            case Describe(cwd=""):
                pass  # The launcher's label stands.
            case _ if isinstance(news, Describe | Doing) and not isinstance(news, Progress):
                news = Describe(cwd=news.cwd) if isinstance(news, Describe) else news
                self._latest.setdefault(thread, Latest()).note(news)
                if on_screen:
                    self._say(news, source)
            case Report(state) if on_screen:
                stays = state is State.IDLE and self._report.state is State.ERROR
                self._report = replace(self._failure(), cue=news.cue) if stays else news
                self._say(self._report, source)
            case _ if on_screen or not isinstance(news, Report | Progress | TurnNews):
                self._say(news, source)

    def _failure(self) -> Report:
        return replace(self._report, retry=None, cue=None)

    def _turn_to(self, thread: str) -> None:
        if thread != self._current:
            self._current, self._report = thread, Report(State.IDLE)
            self._switch(thread)
            for each in self._latest.get(thread, ()):
                self._say(each, None)
