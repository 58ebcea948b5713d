"""The asynchronous questions of one turn.

Such a question is only a message of the agent's, and its answer a message of the user's. It stays on
Codex's screen until it is answered or the turn ends, but blocks nothing.
"""

import json
from collections.abc import Iterable

from hooks.codex.server import dialect
from hooks.codex.server.dialect import AsyncQuestion, Item
from hooks.requests import wording
from scenes.messages import Answer, Ask, News, Withdraw
from scenes.model import FormOption, FormQuestion


class AsyncQuestions:
    def __init__(self) -> None:
        self._open: dict[str, AsyncQuestion] = {}
        self._seen: set[str] = set()

    def hear(self, items: Iterable[Item]) -> list[News]:
        """The items come oldest first, and may have been heard before."""
        before = dict(self._open)
        for item in items:
            for position, question in enumerate(item.questions or ()):
                if (asked := dialect.question_id(item.id, position)) not in self._seen:
                    self._seen.add(asked)
                    self._open[asked] = question
            if dialect.REPLY_TAG in (typed := item.typed):
                self._open = {key: each for key, each in self._open.items() if json.dumps(key) not in typed}
        answered = [Withdraw(asked) for asked in before if asked not in self._open]
        return [*answered, *(_ask(asked, each) for asked, each in self._open.items() if asked not in before)]

    def answer(self, answer: Answer) -> list[dict[str, str]] | None:
        """The message that gives this answer, if the question is one of these."""
        if not (question := self._open.pop(answer.id, None)):
            return None
        (words,) = answer.replies_to_form()[0].in_words(_form_question(question))
        return dialect.async_answer(answer.id, question, words)

    def close(self) -> list[News]:
        closed, self._open, self._seen = self._open, {}, set()
        return [Withdraw(asked) for asked in closed]


def _ask(asked: str, question: AsyncQuestion) -> Ask:
    return Ask(wording.form(asked, [_form_question(question)]))


def _form_question(question: AsyncQuestion) -> FormQuestion:
    return FormQuestion(question.title, tuple(map(FormOption, question.options or ())), typed=True)
