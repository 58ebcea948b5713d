"""A plugin's session turns what comes through one pipe into news, and orders into calls.

It is pure, like a session of hooks. Its requests have no deadline, since their prompts are live.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Protocol

from msgspec.structs import replace

from hooks.decoding.abridge import TooLarge, abridged
from hooks.requests.project import Project
from hooks.sessions.conversation_state import ConversationState
from scenes.messages import Answer, Ask, News, Order, Receipt, Stop
from scenes.model import Ending, Prompt, Request

NO_CONVERSATION = ""  # for news of the terminal itself


class Result(NamedTuple):
    value: Any = None
    error: str = ""  # set if the call has thrown


class Plugin(Protocol):
    """All that a session can do."""

    def call(self, method: str, argument: Any, then: Callable[[Result], None]) -> None: ...

    def later(self, seconds: float, job: Callable[[], None]) -> None: ...

    def say(self, conversation: str, news: News) -> None: ...

    def real_path(self, path: str) -> str | None: ...

    def bring_forward(self, conversation: str) -> None:
        """The terminal now shows this one."""

    def complain(self, trouble: str) -> None:
        """Keeps it for `doctor`."""


class PluginSession:
    events: tuple[str, ...]  # the types that it hears
    has_hooks = False  # they go on giving lights if the pipe closes

    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._states: dict[str, ConversationState] = {}
        self._can_answer = True

    def hear(self, event: dict[str, Any]) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """The pipe has closed."""

    def _answer(self, conversation: str, request: Request, answer: Answer) -> None:
        """This and the next must end in a receipt."""
        raise NotImplementedError

    def _stop(self, conversation: str, receipt: int) -> None:
        raise NotImplementedError

    def obey(self, conversation: str, order: Order) -> None:
        state = self._state(conversation)
        match order:
            case Answer(ending=Ending.CHOSEN):
                request = state.requests.get(order.id)
                if request and not request.keyboard_only:
                    state.withdraw(order.id)
                    self._answer(conversation, request, order)
                else:
                    self._confirm(conversation, order.receipt, False)
            case Stop(turn, receipt) if turn == state.turn:
                self._stop(conversation, receipt)
            case Stop(_, receipt):
                self._confirm(conversation, receipt, False)

    def publish(self) -> None:
        """Called after each thing that it has heard or done."""
        for state in self._states.values():
            state.can_stop = self._can_answer
            state.publish()

    def _state(self, conversation: str) -> ConversationState:
        if conversation not in self._states:
            self._states[conversation] = ConversationState(partial(self._plugin.say, conversation))
        return self._states[conversation]

    def _project(self, directory: str) -> Project:
        return Project(directory, self._plugin.real_path)

    def _offer(self, conversation: str, request: Request) -> None:
        try:
            request = abridged(Ask(request)).request
        except TooLarge:
            request = Request(request.id, "Too large to read", question=request.question, keyboard_only=True)
        keyboard_only = request.keyboard_only or not self._can_answer
        self._state(conversation).ask(
            replace(request, prompt=Prompt.SHOWN, keyboard_only=keyboard_only, takes_reason=True)
        )

    def _confirm(self, conversation: str, receipt: int, delivered: bool) -> None:
        self._plugin.say(conversation, Receipt(receipt, delivered))

    def _fall_back(self, trouble: str) -> None:
        """The agent is not as we know it, so from here on its rows only show lights."""
        self._can_answer = False
        self._plugin.complain(trouble)
        for conversation, state in self._states.items():
            for request in list(state.requests.values()):
                self._offer(conversation, request)
