"""The threads of one terminal's private server, folded into that terminal's single row."""

from collections.abc import Callable

from msgspec.structs import replace

from hooks.sessions.latest import Latest
from scenes.messages import Ask, Describe, End, News, Progress, Report, Source, Title, Work
from scenes.model import Prompt, State


class OneRow:
    """The row follows the thread that was last opened or given a prompt: the one on screen."""

    def __init__(self, say: Callable[[News, Source], None], switch: Callable[[str], None]) -> None:
        self._say, self._switch = say, switch
        self._current: str | None = None
        self._turns: dict[str, str | None] = {}
        self._latest: dict[str, Latest[News]] = {}  # for when a thread comes back to the screen

    def hear(self, thread: str, news: News, source: Source) -> None:
        turn = news.stop if isinstance(news, Report) else None
        if not isinstance(news, End) and (
            thread not in self._turns or turn not in (None, self._turns[thread])
        ):
            self._turns[thread] = turn
            if thread != self._current:
                self._current = thread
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
            case _ if on_screen or not isinstance(news, Report | Progress):
                self._say(news, source)
