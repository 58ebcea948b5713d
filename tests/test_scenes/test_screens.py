"""Presses on a screen, which name their targets."""

import pytest

from scenes import screens
from scenes.events import Attached, Watched
from scenes.frame import Action
from scenes.messages import Withdraw
from scenes.model import LONGEST_TYPED, MAX_QUESTIONS, FormOption, FormQuestion, FormReply, Prompt
from scenes.touches import Pressed
from tests.test_scenes.table import Table, agent

TWO = (FormOption("Red"), FormOption("Green"))
FORM = (FormQuestion("One?", TWO), FormQuestion("Any?", TWO, multiple=True, typed=True))


@pytest.fixture
def table():
    table = Table("pad")
    table.apply(Attached("screen", is_screen=True))
    return table


def target(table, action, name="a"):
    return screens.targets(table.board.rows.find(agent(name)))[action]


def test_a_target_answers_only_its_own_request_and_only_once(table):
    table.ask("a", "first")
    table.ask("a", "second")
    stale = target(table, Action.APPROVE)
    table.apply(Pressed("pad", stale))
    table.apply(Pressed("screen", stale._replace(serial=stale.serial + 1)))  # that one is not in front
    table.apply(Pressed("screen", stale._replace(choice=1)))
    assert table.endings == []
    for _ in range(2):
        table.apply(Pressed("screen", stale))
    assert table.endings == [("first", "approve")]


def test_an_answer_on_a_screen_starts_the_guard_on_a_grid(table):
    table.ask("a", "first")
    table.ask("a", "second")
    table.apply(Pressed("screen", target(table, Action.REJECT)))
    table.tap((5, 1))
    assert table.endings == [("first", "reject")]


def test_a_hold_cannot_be_tapped(table):
    table.ask("a", "risky", hold=True)
    hold = target(table, Action.HOLD_TO_APPROVE)
    for press in Pressed("screen", hold._replace(action=Action.APPROVE), 1), Pressed("screen", hold, 0.7):
        table.apply(press)
    assert table.endings == []
    table.apply(Pressed("screen", hold, 0.8))
    assert table.endings == [("risky", "approve")]


@pytest.mark.parametrize(
    ("takes_reason", "action", "reason", "is_taken"),
    [
        (True, Action.REJECT, "x" * LONGEST_TYPED, True),
        (True, Action.REJECT, "x" * (LONGEST_TYPED + 1), False),
        (True, Action.APPROVE, "x", False),
        (False, Action.REJECT, "x", False),
    ],
)
def test_a_reason_is_delivered_or_the_press_does_nothing(table, takes_reason, action, reason, is_taken):
    table.ask("a", "r", takes_reason=takes_reason)
    table.apply(Pressed("screen", target(table, action), reason=reason))
    assert [order.reason for order in table.orders] == [reason] * is_taken


@pytest.mark.parametrize(
    ("replies", "choice"),
    [
        ([((1,), ""), ((0, 1), "Teal")], "Green; Red, Green, Teal"),
        ([((0,), ""), ((), "Teal")], "Red; Teal"),
        ([((0,), "")], None),
        ([((0,), ""), ((), "")], None),
        ([((0, 1), ""), ((0,), "")], None),
        ([((), "Teal"), ((0,), "")], None),
        ([((2,), ""), ((0,), "")], None),
        ([((-1,), ""), ((0,), "")], None),
        ([((0,), ""), ((0, 0), "")], None),
    ],
)
def test_a_form_takes_only_what_it_asks_for(table, replies, choice):
    table.ask("a", "form", question=True, form=FORM)
    table.apply(
        Pressed("screen", target(table, Action.FILL_IN), replies=tuple(FormReply(*r) for r in replies))
    )
    assert [order.choice for order in table.orders] == [choice] * bool(choice)


def test_a_grid_offers_a_form_only_if_it_is_one_single_choice(table):
    table.ask("a", "form", question=True, form=FORM, options=("Red", "Green"))
    table.tap((8, 1))
    assert not table.light((4, 1)).target
    table.say("a", Withdraw("form"))
    table.ask("a", "single", question=True, form=FORM[:1])
    table.wait(1)
    table.tap((5, 1))
    assert (table.orders[-1].choice, table.orders[-1].replies) == ("Green", (FormReply((1,)),))


def test_a_plain_question_is_answered_as_on_a_grid_and_shown_in_full(table):
    table.ask("a", "q", question=True, options=("x" * 500, "B"))
    request = table.board.rows.find(agent("a")).front.request
    assert screens.text_of(request).form[0].options[0].label == "x" * 500
    table.apply(Pressed("screen", target(table, Action.FILL_IN), replies=(FormReply((1,)),)))
    assert (table.orders[0].index, table.orders[0].choice) == (1, "B")


@pytest.mark.parametrize("form", [FORM[:1] * (MAX_QUESTIONS + 1), (FormQuestion("Nothing to give?"),)])
def test_a_form_that_cannot_be_filled_in_blocks_nobody(table, form):
    table.ask("a", "form", question=True, form=form, timeout=60)
    assert table.endings == [("form", "handed_back")]


def test_only_the_labelled_button_hands_back_and_no_page_turns(table):
    for name in "abcdefghi":
        table.ask(name, name, prompt=Prompt.HIDDEN, timeout=60)
    table.apply(Watched(agent("i")))
    table.apply(Pressed("screen", target(table, Action.GO_THERE, "i")))
    assert (table.endings, table.board.page, table.board.selected) == ([], 0, None)
    table.apply(Pressed("screen", target(table, Action.HAND_BACK, "i")))
    assert table.endings == [("i", "handed_back")]
