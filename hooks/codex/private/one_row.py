"""The threads of one terminal's private server, folded into that terminal's single row."""

from collections.abc import Callable

from msgspec.structs import replace

from hooks.sessions.latest import Latest
from scenes.messages import Ask, Describe, End, News, Progress, Report, Source, Title, Unheard, Work
from scenes.model import BUSY, Prompt, State

CUT_SHORT = "Codex's app-server ended in the middle of the turn"


class OneRow:
    """The row follows the thread that was last opened or given a prompt: the one on screen."""

    def __init__(self, say: Callable[[News, Source | None], None], switch: Callable[[str], None]) -> None:
        self._say, self._switch = say, switch
        self._current: str | None = None
        self._turns: dict[str, str | None] = {}
        self._latest: dict[str, Latest[News]] = {}  # for when a thread comes back to the screen
        self._report = Report(State.IDLE)  # the last one of the thread on screen
        self._is_lost = False

    def lose_server(self) -> None:
        """Every thread has ended by now. A failure stays, since the next server knows nothing of it."""
        if not self._is_lost:
            self._is_lost = True
            self._say(Unheard("its app-server was lost, and its chat has not come back yet"), None)
            if self._report.state in (*BUSY, State.ERROR):
                has_failed = self._report.state is State.ERROR
                self._report = Report(State.ERROR, self._report.message if has_failed else CUT_SHORT)
                self._say(self._report, None)

    def hear(self, thread: str, news: News, source: Source) -> None:
        if self._is_lost:
            self._is_lost = False
            self._say(Unheard(), source)
        turn = news.stop if isinstance(news, Report) else None
        if not isinstance(news, End) and (
            thread not in self._turns or turn not in (None, self._turns[thread])
        ):
            self._turns[thread] = turn
            if thread != self._current:
                self._current, self._report = thread, Report(State.IDLE)
                self._switch(thread)
                for each in self._latest.get(thread, ()):
                    self._say(each, source)

        on_screen = thread == self._current
        match news:
            case End():
                self._turns.pop(thread, None)
                self._latest.pop(thread, None)
                if on_screen:
                    self._say(Report(State.IDLE), source)
            case Ask(request) if not on_screen:
                self._say(Ask(replace(request, prompt=Prompt.NONE, keyboard_only=True)), source)
            case Describe(cwd=""):
                pass  # The launcher's label stands.
            case Describe() | Title() | Work():
                news = Describe(cwd=news.cwd) if isinstance(news, Describe) else news
                self._latest.setdefault(thread, Latest()).note(news)
                if on_screen:
                    self._say(news, source)
            case Report(state) if on_screen:
                if not (state is State.IDLE and self._report.state is State.ERROR):
                    self._report = news
                    self._say(news, source)
            case _ if on_screen or not isinstance(news, Report | Progress):
                self._say(news, source)
