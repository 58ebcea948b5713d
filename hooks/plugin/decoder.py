"""A plugin decoder turns what comes through one pipe into events, and orders into calls.

It is pure, like a hook decoder. Its requests have no deadline, since their prompts are live.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Protocol

from msgspec.structs import replace

from hooks.decoding.abridge import abridged
from hooks.decoding.json_data import TooLarge
from hooks.requests.project import Project
from hooks.sessions.events import Asked, Offered
from hooks.sessions.session import Session
from scenes.messages import Answer, Ask, News, Order, Stop, TurnOrder
from scenes.model import Prompt, Request

NO_CONVERSATION = ""  # for news of the terminal itself


class Result(NamedTuple):
    value: Any = None
    error: str = ""  # set if the call has thrown


class Plugin(Protocol):
    """All that a decoder can do."""

    complain: Callable[[str], None]  # `doctor` shows the latest complaint.

    def call(self, method: str, argument: Any, then: Callable[[Result], None]) -> None: ...

    def later(self, seconds: float, job: Callable[[], None]) -> None: ...

    def say(self, conversation: str, news: News) -> None: ...

    def real_path(self, path: str) -> str | None: ...

    def bring_forward(self, conversation: str) -> None:
        """It has been begun or given a prompt in the terminal, which therefore shows it."""

    def show(self, conversation: str) -> None:
        """The terminal has turned to this one, or to none."""

    def keep_to_screen(self) -> None:
        """We hear other terminals' conversations too. Only those that this one has shown get a row."""


class PluginDecoder:
    event_types: tuple[str, ...]  # the types that it hears
    has_hooks = False  # They go on giving lights if the pipe closes.

    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._sessions: dict[str, Session] = {}
        self._can_answer = True
        self._is_elsewhere = False  # The agent's files are on another machine, so we cannot follow its links.

    def hear(self, event: dict[str, Any]) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """The pipe has closed."""

    def _answer(self, conversation: str, request: Request, answer: Answer) -> None:
        """This and the next must end in a receipt."""
        raise NotImplementedError

    def _stop(self, conversation: str, order: TurnOrder) -> None:
        raise NotImplementedError

    def obey(self, conversation: str, order: Order) -> None:
        self._session(conversation).obey(order)

    def publish(self) -> None:
        """The pipe calls this after each thing that it has handed over."""
        for conversation, session in self._sessions.items():
            session.hear(Offered(Stop, partial(self._stop, conversation) if self._can_answer else None))
            session.publish()

    def _session(self, conversation: str) -> Session:
        if conversation not in self._sessions:
            self._sessions[conversation] = Session(partial(self._plugin.say, conversation))
        return self._sessions[conversation]

    def _project(self, directory: str) -> Project:
        return Project(directory, (lambda path: None) if self._is_elsewhere else self._plugin.real_path)

    def _offer(self, conversation: str, request: Request) -> None:
        try:
            request = abridged(Ask(request)).request
        except TooLarge:
            request = Request(request.id, "Too large to read", question=request.question, keyboard_only=True)
        keyboard_only = request.keyboard_only or not self._can_answer
        request = replace(request, prompt=Prompt.SHOWN, keyboard_only=keyboard_only, takes_reason=True)
        self._session(conversation).hear(Asked(request, partial(self._answer, conversation, request)))

    def _fall_back(self, trouble: str) -> None:
        """The agent is not as we know it, so from here on its rows only show lights."""
        self._can_answer = False
        self._plugin.complain(trouble)
        for conversation, session in self._sessions.items():
            for asked in list(session.requests.values()):
                self._offer(conversation, asked.request)
