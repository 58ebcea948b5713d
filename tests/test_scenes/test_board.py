import pytest

from scenes.events import Attached, Joined, Leased, Refused, Released
from scenes.frame import APPROVE, DARK, MORE, REJECT, RETRY, STOP, Colour
from scenes.messages import Ask, End, Receipt, Retry, Stop, Withdraw
from scenes.model import Prompt, Request, State
from scenes.touches import Unsure
from tests.test_scenes.table import Table, agent

YES, NO, SCENE = (5, 1), (7, 1), (8, 1)


@pytest.fixture
def table():
    return Table("pad", "web")


@pytest.mark.parametrize(
    ("state", "shape", "colour", "pulse"),
    [
        ("idle", "o...", "white", False),
        ("running", "oo..", "blue", False),
        ("waiting_for_approval", "oooo", "amber", True),
        ("waiting_for_reply", "o.o.", "white", True),
        ("success", "ooo.", "green", False),
        ("error", "o..o", "red", False),
        ("cancelled", ".oo.", "grey", False),
    ],
)
def test_each_state_has_its_shape_and_colour(table, state, shape, colour, pulse):
    table.report("a", State(state))
    lights = [table.light((x, 1)) for x in range(4)]
    assert "".join("." if light.colour is Colour.OFF else "o" for light in lights) == shape
    assert {(light.colour, light.pulse) for light in lights[:3]} - {("off", False)} == {(colour, pulse)}
    assert lights[3].colour in ("off", colour) and not lights[3].pulse


def test_success_becomes_unread_until_the_row_is_pressed(table):
    table.report("a", State.SUCCESS)
    table.wait(2.1)
    assert [table.light((x, 1)).colour for x in (0, 1)] == ["green", "off"]
    table.tap((3, 1))
    assert table.light((0, 1))[:2] == ("white", True)


def test_rows_never_move_and_the_lowest_free_one_is_taken(table):
    for name in "abc":
        table.report(name)
    table.tap(SCENE)
    table.say("a", End())
    table.report("d")
    assert {row.conversation.session: row.scene for row in table.board.rows} == {"d": 1, "b": 2, "c": 3}
    assert table.board.selected is None


def test_the_queue_is_in_order_with_a_guard_between_on_every_surface(table):
    table.ask("a", "first")
    table.ask("a", "second")
    table.tap(NO, seconds=0.49)
    assert table.light(YES) == table.light(YES, "web") == DARK
    table.tap(YES, seconds=0.02)
    table.wait(0.1)
    assert table.endings == [("first", "reject")]
    table.tap(YES, "web")
    assert table.endings == [("first", "reject"), ("second", "approve")]


def test_a_press_on_what_has_gone_is_dropped(table):
    table.ask("a", "old")
    shown = table.light(YES).target
    table.say("a", Withdraw("old"))
    table.ask("a", "new")
    table.wait(1)
    table.down(YES, shown=shown)
    table.wait(1)
    assert table.endings == [("old", "withdrawn")]


def test_a_new_agent_in_a_freed_row_is_guarded(table):
    table.ask("a", "old")
    table.say("a", End())
    table.ask("b", "new")
    assert table.light(YES) == DARK
    table.wait(0.5)
    assert table.light(YES).colour == "green"


def test_approve_needs_one_finger_for_30_ms(table):
    table.ask("a", "r")
    for first, second in (YES, (4, 4)), ((4, 4), YES):
        table.down(first)
        table.wait(0.02)
        table.down(second)
        table.wait(1)
        table.up(first)
        table.up(second)
    table.down(YES)
    table.wait(0.029)
    assert table.endings == []
    table.wait(0.002)
    assert table.endings == [("r", "approve")]


def test_a_hold_acts_on_release_and_on_one_request_only(table):
    for name in "first", "second":
        table.ask("a", name, command="sudo reboot")
    table.tap(YES, seconds=0.79)
    table.down(YES)
    table.say("a", Withdraw("first"))
    table.wait(2)
    table.up(YES)
    table.down(YES)
    table.wait(0.81)
    assert table.endings == [("first", "withdrawn")]
    table.up(YES)
    assert table.endings[1:] == [("second", "approve")]


def test_a_scene_press_arms_only_its_own_rail_at_once(table):
    table.ask("a", "ra")
    table.ask("b", "rb")
    table.tap(SCENE)
    table.tap((8, 2))
    assert table.light(APPROVE, "web") == DARK
    table.tap(REJECT)
    assert table.endings == [("rb", "reject")]


@pytest.mark.parametrize("fresh_start", [Attached, Unsure])
def test_a_fresh_surface_is_guarded(table, fresh_start):
    table.ask("a", "r")
    table.apply(fresh_start("pad"))
    table.tap(NO, seconds=0.5)
    assert table.endings == []
    assert table.light(NO).colour == "red"


def test_options_need_selection_and_at_most_four(table):
    table.ask("a", "q", question=True, options=("x", "y"))
    table.ask("b", "many", question=True, options=tuple("abcde"))
    assert table.light((4, 1)) == DARK
    table.tap((8, 2))
    assert table.light((4, 2)) == DARK
    table.tap(SCENE)
    assert [table.light(at).colour for at in (APPROVE, (4, 1), (5, 1), (6, 1))] == [
        "off",
        "lilac",
        "lilac",
        "off",
    ]
    table.tap((5, 1))
    assert table.endings == [("q", "y")]


def test_the_prompt_on_screen_is_offered_or_nothing(table):
    table.ask("a", "hidden", prompt=Prompt.HIDDEN, timeout=60)
    table.ask("a", "shown", prompt=Prompt.SHOWN, timeout=2)
    table.wait(1)
    assert table.board.rows.find(agent("a")).offered.request.id == "shown"
    table.wait(2)
    assert table.light(YES) == DARK
    assert table.endings == [("shown", "expired"), ("hidden", "handed_back")]


def test_stop_and_retry_lapse_with_their_turn(table):
    table.report("a", stop="t1")
    table.tap(SCENE)
    stale = table.light(STOP).target
    table.report("a", stop="t2")
    table.wait(1)
    table.down(STOP, shown=stale)
    table.tap(STOP)
    assert table.light(STOP) == DARK and table.light((0, 1)).pulse
    table.report("a", State.ERROR, retry="t2")
    table.tap(RETRY)
    assert [(type(order), order.turn) for order in table.orders] == [(Stop, "t2"), (Retry, "t2")]


def test_more_shows_other_pages_and_clears_the_selection(table):
    for number in range(8):
        table.report(str(number))
    assert table.light(MORE) == DARK
    table.report("ninth")
    assert table.light(MORE).colour == "white"
    table.ask("ninth", "r")
    assert table.light(MORE).colour == "amber"
    table.tap(SCENE)
    table.tap(MORE)
    assert (table.board.selected, table.light(SCENE).colour) == (None, "cyan")
    table.tap(YES)
    assert table.endings == [("r", "approve")]


def test_a_lease_keeps_its_row_across_conversations(table):
    table.apply(Leased(agent("lease"), row=4))
    for name in "old", "new":
        table.apply(Joined(agent(name), agent("lease")))
        table.report(name)
    table.say("old", End())
    assert [(row.scene, row.conversation.session, row.state) for row in table.board.rows] == [
        (5, "new", "running")
    ]


def test_a_conversation_that_outlives_its_launcher_keeps_the_row_and_its_request(table):
    table.apply(Leased(agent("lease"), row=4, session=agent("job")))
    table.ask("job", "r")
    table.apply(Released(agent("lease")))
    assert [(row.scene, row.lease, row.state) for row in table.board.rows] == [
        (5, None, "waiting_for_approval")
    ]
    table.say("job", End())
    assert list(table.board.rows) == []


def test_past_a_limit_there_is_no_decision_at_once(table):
    for number in range(65):
        table.ask("0", f"r{number}")
    for number in range(1, 257):
        table.ask(str(number), f"agent{number}")
    assert table.endings == [("r64", "handed_back"), ("agent256", "handed_back")]
    assert sum(isinstance(effect, Refused) for effect in table.effects) == 2


def test_a_quiet_desk_dims_but_never_while_something_waits():
    table = Table("pad", dim_after=10)
    table.report("a")
    table.wait(11)
    assert table.light((0, 1)).dim
    table.ask("b", "r")
    assert not table.light((0, 1)).dim
    table.wait(100)
    assert not table.light((0, 1)).dim


@pytest.mark.parametrize(("control", "offer"), [(STOP, "stop"), (RETRY, "retry")])
def test_an_order_that_was_not_delivered_can_be_given_again(control, offer):
    table = Table("pad")
    table.report("a", **{offer: "turn"})
    table.tap((8, 1))
    table.tap(control)
    table.say("a", Receipt(table.orders[0].receipt + 1, delivered=False))
    table.wait(1)
    assert table.light(control).target is None
    table.say("a", Receipt(table.orders[0].receipt, delivered=False))
    table.tap(control)
    assert [order.turn for order in table.orders] == ["turn", "turn"]
    assert table.orders[0].receipt != table.orders[1].receipt


def test_another_request_with_the_same_id_takes_the_place_of_the_first_behind_a_guard():
    table = Table("pad")
    table.say("a", Ask(Request("1", "deploy staging")))
    table.say("a", Ask(Request("1", "deploy staging")))
    table.wait(1)
    aimed_at = table.light((5, 1)).target
    assert table.endings == []
    table.say("a", Ask(Request("1", "deploy production")))
    assert table.light((5, 1)).target is None
    table.wait(1)
    table.down((5, 1), shown=aimed_at)
    table.wait(0.1)
    table.up((5, 1))
    assert table.endings == [("1", "withdrawn")]
    table.tap((5, 1))
    assert (table.effects[-1].request.summary, table.endings[-1]) == ("deploy production", ("1", "approve"))


def test_reject_is_dark_while_it_would_reject_another_request_too():
    table = Table("pad")
    table.ask("a", "1", rejected_with="s")
    table.ask("a", "other", rejected_with="t")
    table.tap((8, 1))
    table.wait(1)
    aimed_at = table.light((7, 1)).target
    table.ask("a", "2", rejected_with="s")
    assert aimed_at and [bool(table.light(at).target) for at in ((5, 1), (7, 1), (1, 0))] == [
        True,
        False,
        False,
    ]
    table.down((7, 1), shown=aimed_at)
    table.up((7, 1))
    table.say("a", Withdraw("2"))
    table.wait(1)
    table.tap((7, 1))
    assert table.endings == [("2", "withdrawn"), ("1", "reject")]


def test_the_choice_is_the_option_as_it_was_sent():
    table, option = Table("pad"), "a\tb\n\x1b" + "x" * 200
    table.ask("a", "1", question=True, options=("other", option))
    table.tap((8, 1))
    table.wait(1)
    table.tap((5, 1))
    assert table.endings == [("1", option)]


@pytest.mark.parametrize(("state", "kept"), [(State.WAITING_FOR_REPLY, ""), (State.ERROR, "Its words")])
def test_an_idle_row_keeps_the_words_of_a_result_but_not_of_a_wait(state, kept):
    table = Table()
    table.report("a", state, message="Its words")
    table.report("a", State.IDLE)
    assert table.board.rows.find(agent("a")).message == kept


def test_a_conversation_that_outlives_its_lease_comes_back_to_its_place():
    table = Table()
    table.report("other")
    table.apply(Leased(agent("lease"), None, agent("chat")))
    for name in "other", "lease":
        table.say(name, End())
    for name in "chat", "new":
        table.report(name)
    assert {row.conversation.session: row.scene for row in table.board.rows} == {"chat": 2, "new": 1}
