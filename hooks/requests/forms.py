"""An agent's questions as a request, and a person's answer to them in words."""

from collections.abc import Iterable, Sequence

import msgspec
from msgspec import Struct

from scenes.messages import Answer
from scenes.model import FormOption, FormQuestion, Request, form_in_words, options_for_a_grid

LARGEST = 16 << 10  # bytes; all of it is kept, since parts are sent back with the answer


class Option(Struct):
    label: str
    description: str | None = None


def question(
    text: str, options: Iterable[Option | str] | None, multiple: bool = False, typed: bool = True
) -> FormQuestion:
    listed = (Option(each) if isinstance(each, str) else each for each in options or ())
    return FormQuestion(
        text, tuple(FormOption(each.label, each.description or "") for each in listed), multiple, typed
    )


def request(
    request_id: str, questions: Sequence[FormQuestion], as_sent: object = None, keyboard_only: bool = False
) -> Request:
    """`as_sent` is what the agent's folder must keep in order to answer."""
    if not (form := tuple(questions)):
        return unusable(request_id)
    return Request(
        request_id,
        form[0].text,
        detail=form_in_words(form),
        question=True,
        options=options_for_a_grid(form),
        form=form,
        keyboard_only=keyboard_only or len(msgspec.json.encode(as_sent)) > LARGEST,
    )


def unusable(request_id: str, text: str = "A question") -> Request:
    return Request(request_id, text, question=True, keyboard_only=True)


def answers(form: Sequence[FormQuestion], answer: Answer) -> list[list[str]]:
    """For each question, the labels that were chosen and any text that was typed."""
    return [reply.in_words(each) for each, reply in zip(form, answer.replies or (), strict=True)]
