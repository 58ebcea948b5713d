"""Next: its light, its order, and its way back."""

import pytest

from scenes.events import GoBack, Next, Raise
from scenes.frame import APPROVE, MORE, NEXT, Colour
from scenes.model import Prompt, State
from scenes.needs import ROUND_LAPSES, in_order
from tests.test_scenes.table import Table


@pytest.fixture
def table():
    return Table("pad")


def visits(table, taps):
    table.effects.clear()
    for _ in range(taps):
        table.tap(NEXT)
    moves = [effect for effect in table.effects if isinstance(effect, Raise | GoBack)]
    return [move.conversation.session if isinstance(move, Raise) else "back" for move in moves]


def test_it_visits_requests_questions_failures_and_results_the_oldest_first(table):
    table.report("busy")
    table.report("stopped", State.CANCELLED)
    for name in "new-result", "old-result", "new-request":
        table.report(name)
    for step in (
        lambda: table.report("old-result", State.SUCCESS),
        lambda: table.report("new-result", State.SUCCESS),
        lambda: table.report("failure", State.ERROR),
        lambda: table.ask("question", "q", question=True, options=("a",)),
        lambda: table.ask("old-request", "1"),
        lambda: table.ask("new-request", "2"),
    ):
        step()
        table.wait(1)
    order = ["old-request", "new-request", "question", "failure", "old-result", "new-result"]
    assert [row.conversation.session for row in in_order(table.board.rows)] == order
    assert visits(table, 10) == [*order, *order[:3], order[0]]
    assert table.orders == []


def test_a_new_request_comes_before_the_rest_of_a_round(table):
    table.ask("a", "1")
    table.report("b", State.SUCCESS)
    assert visits(table, 1) == ["a"]
    table.ask("c", "2")
    assert visits(table, 2) == ["c", "b"]


def test_it_turns_the_page_and_then_returns_to_where_the_round_began(table):
    for name in "abcdefghij":
        table.report(name)
    table.tap((8, 2))
    assert (table.light(NEXT).target, table.light(MORE).colour) == (None, Colour.WHITE)
    table.report("i", State.SUCCESS)
    assert (table.light(NEXT).colour, table.light(MORE).colour) == (Colour.GREEN, Colour.GREEN)
    table.report("j", State.ERROR)
    assert (table.light(NEXT).colour, table.light(MORE).colour) == (Colour.RED, Colour.RED)
    assert visits(table, 2) == ["j", "i"]
    assert [effect.begins_round for effect in table.effects if isinstance(effect, Raise)] == [True, False]
    assert (table.board.page, table.board.selected.index, table.light(NEXT).dim) == (1, 8, True)
    assert visits(table, 2) == ["back"]
    assert (table.board.page, table.board.selected.index, table.light(NEXT).target) == (0, 1, None)


def test_a_round_lapses(table):
    table.report("a", State.SUCCESS)
    visits(table, 1)
    table.wait(ROUND_LAPSES)
    assert table.light(NEXT).target is None


def test_approve_is_guarded_when_next_moves_the_rail_to_another_request(table):
    table.ask("a", "1")
    table.ask("b", "2")
    visits(table, 2)
    table.tap(APPROVE)
    assert table.orders == []
    table.wait(1)
    table.tap(APPROVE)
    assert table.endings == [("2", "approve")]


def test_a_key_leaves_the_selection_alone_and_brings_up_a_hidden_prompt(table):
    table.report("a")
    table.ask("b", "1", prompt=Prompt.HIDDEN, timeout=60)
    table.tap((8, 1))
    table.apply(Next())
    assert (table.board.selected.index, table.endings) == (0, [("1", "handed_back")])
    assert table.effects[-1].conversation.session == "b"


def test_the_button_leaves_a_hidden_prompt_for_the_rail(table):
    table.ask("a", "1", prompt=Prompt.HIDDEN, timeout=60)
    assert visits(table, 1) == ["a"]
    table.tap(APPROVE)
    assert table.endings == [("1", "approve")]
