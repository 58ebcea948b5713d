"""The asynchronous questions of one turn.

Such a question is only a message of the agent's, and its answer a message of the user's. It stays on
Codex's screen until it is answered or the turn ends, but blocks nothing.
"""

import json
from collections.abc import Callable, Iterable
from functools import partial

from hooks.codex.server import dialect
from hooks.codex.server.dialect import AsyncQuestion, Item
from hooks.codex.turn_news import REPLY_TAG
from hooks.requests import forms
from hooks.sessions.events import Asked, Settled
from scenes.messages import Answer

Send = Callable[[list[dict[str, str]], int], None]  # It takes a message of the user's, and its receipt.


def hear(items: Iterable[Item], seen: set[str], send: Send) -> list[Asked | Settled]:
    """The items come oldest first, and may have been heard before. `seen` gains the ids of new questions."""
    events: dict[str, Asked | Settled] = {}
    for item in items:
        for position, question in enumerate(item.questions or ()):
            if (asked := dialect.question_id(item.id, position)) not in seen:
                seen.add(asked)
                request = forms.request(asked, [forms.question(question.title, question.options)])
                events[asked] = Asked(request, partial(_answer, question, send))
        if REPLY_TAG in (typed := item.typed):
            events |= {asked: Settled(asked) for asked in seen if json.dumps(asked) in typed}
    return list(events.values())


def _answer(question: AsyncQuestion, send: Send, answer: Answer) -> None:
    ((words,),) = forms.answers([forms.question(question.title, question.options)], answer)
    send(dialect.async_answer(answer.id, question, words), answer.receipt)
