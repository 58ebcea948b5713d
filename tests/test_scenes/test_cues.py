"""A cue starts work, so it obeys the rules of Approve."""

import pytest

from scenes.events import Attached, Joined, Ruled
from scenes.frame import RETRY, Action, Colour
from scenes.messages import Cue, Receipt, Retry, Unheard
from scenes.model import LONGEST_TYPED, State
from scenes.rules import Rules
from scenes.screens import targets
from scenes.touches import Pressed
from tests.test_scenes.table import Table, agent

FIRST, SECOND = (4, 1), (5, 1)


@pytest.fixture
def table():
    table = Table("pad", cues=("Continue", "Commit"))
    table.report("a", State.ERROR, cue="1", retry="1")
    table.tap((8, 1))
    table.wait(1)
    return table


def lit(table):
    return [x for x in range(4, 8) if table.light((x, 1)).colour is Colour.TEAL]


def test_the_selected_row_has_a_pad_for_each_cue(table):
    table.report("b", State.IDLE, cue="1")
    assert lit(table) == [4, 5] and table.light((4, 2)).target is None
    table.tap(SECOND)
    assert [(type(order), order.turn, order.text) for order in table.orders] == [(Cue, "1", "Commit")]


@pytest.mark.parametrize(("first", "kind"), [(FIRST, Cue), (RETRY, Retry)])
def test_one_idle_moment_takes_one_cue_or_retry_unless_that_is_not_delivered(table, first, kind):
    table.tap(first)
    table.report("a", State.ERROR, cue="1", retry="1")
    table.wait(1)
    for place in FIRST, SECOND, RETRY:
        table.tap(place)
    assert list(map(type, table.orders)) == [kind]
    table.say("a", Receipt(table.orders[0].receipt, delivered=False, reason="a menu is open"))
    assert lit(table) == [4, 5] and table.light(RETRY).target
    assert table.board.view(table.board.selected, table.now).undelivered == "a menu is open"


@pytest.mark.parametrize("place", [FIRST, RETRY])
def test_a_palm_starts_nothing(table, place):
    table.down(place)
    table.wait(0.01)
    table.down((6, 4))
    table.wait(1)
    assert table.orders == []


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.report("a", State.SUCCESS, cue="2"),
        lambda table: table.report("a", State.RUNNING, cue="1"),
        lambda table: table.ask("a", "which", question=True, options=("x", "y")),
        lambda table: table.say("a", Unheard("it is suspended")),
        lambda table: table.apply(Joined(agent("another"), agent("a"))),
        lambda table: table.apply(Ruled(Rules(cues=("Push it",)))),
    ],
    ids=["another moment", "a turn", "a question", "unheard", "another conversation", "other words"],
)
def test_a_finger_that_is_on_its_way_when_anything_changes_does_nothing(table, change):
    aimed_at = table.light(FIRST).target
    change(table)
    table.wait(0.2)
    table.tap(FIRST)
    table.wait(1)
    table.down(FIRST, shown=aimed_at)
    table.wait(1)
    assert table.orders == []


def test_a_second_tap_on_an_answer_does_not_land_on_a_cue(table):
    table.ask("a", "which", question=True, options=("x",))
    table.wait(1)
    table.tap(FIRST)
    table.tap(FIRST)
    table.tap(SECOND)
    assert [order.choice for order in table.orders] == ["x"]


@pytest.mark.parametrize(
    ("action", "text", "is_sent"),
    [
        (Action.CUE, "Use\nfixtures", True),
        (Action.CUE, " \n", False),
        (Action.CUE, "x" * (LONGEST_TYPED + 1), False),
        (Action.RETRY, "text", False),
    ],
    ids=["typed", "blank", "too long", "with Retry"],
)
def test_a_screen_sends_what_was_typed_once(table, action, text, is_sent):
    table.apply(Attached("screen", is_screen=True))
    press = Pressed("screen", targets(table.board.selected)[action], text=text)
    table.apply(press)
    table.apply(press)
    assert [order.text for order in table.orders] == [text] * is_sent
