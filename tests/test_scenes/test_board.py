import pytest

from scenes.events import Attached, Joined, Leased, Refused, Released
from scenes.frame import APPROVE, DARK, MORE, REJECT, RETRY, STOP, Colour
from scenes.messages import End, Retry, Stop, Withdraw
from scenes.model import Prompt, State
from scenes.touches import Unsure
from tests.test_scenes.bench import Bench, agent

YES, NO, SCENE = (5, 1), (7, 1), (8, 1)


@pytest.fixture
def bench():
    return Bench("pad", "web")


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
def test_each_state_has_its_shape_and_colour(bench, state, shape, colour, pulse):
    bench.report("a", State(state))
    lights = [bench.light((x, 1)) for x in range(4)]
    assert "".join("." if light.colour is Colour.OFF else "o" for light in lights) == shape
    assert {(light.colour, light.pulse) for light in lights} - {("off", False)} == {(colour, pulse)}


def test_success_becomes_unread_until_the_row_is_pressed(bench):
    bench.report("a", State.SUCCESS)
    bench.wait(2.1)
    assert [bench.light((x, 1)).colour for x in (0, 1)] == ["green", "off"]
    bench.tap((3, 1))
    assert bench.light((0, 1))[:2] == ("white", True)


def test_rows_never_move_and_the_lowest_free_one_is_taken(bench):
    for name in "abc":
        bench.report(name)
    bench.tap(SCENE)
    bench.say("a", End())
    bench.report("d")
    assert {row.agent.session: row.scene for row in bench.board.rows} == {"d": 1, "b": 2, "c": 3}
    assert bench.board.selected is None


def test_the_queue_is_in_order_with_a_guard_between_on_every_surface(bench):
    bench.ask("a", "first")
    bench.ask("a", "second")
    bench.tap(NO, seconds=0.49)
    assert bench.light(YES) == bench.light(YES, "web") == DARK
    bench.tap(YES, seconds=0.02)
    bench.wait(0.1)
    assert bench.endings == [("first", "reject")]
    bench.tap(YES, "web")
    assert bench.endings == [("first", "reject"), ("second", "approve")]


def test_a_press_on_what_has_gone_is_dropped(bench):
    bench.ask("a", "old")
    shown = bench.light(YES).target
    bench.say("a", Withdraw("old"))
    bench.ask("a", "new")
    bench.wait(1)
    bench.down(YES, shown=shown)
    bench.wait(1)
    assert bench.endings == [("old", "withdrawn")]


def test_a_new_agent_in_a_freed_row_is_guarded(bench):
    bench.ask("a", "old")
    bench.say("a", End())
    bench.ask("b", "new")
    assert bench.light(YES) == DARK
    bench.wait(0.5)
    assert bench.light(YES).colour == "green"


def test_approve_needs_one_finger_for_30_ms(bench):
    bench.ask("a", "r")
    for first, second in (YES, (4, 4)), ((4, 4), YES):
        bench.down(first)
        bench.wait(0.02)
        bench.down(second)
        bench.wait(1)
        bench.up(first)
        bench.up(second)
    bench.down(YES)
    bench.wait(0.029)
    assert bench.endings == []
    bench.wait(0.002)
    assert bench.endings == [("r", "approve")]


def test_a_hold_acts_on_release_and_on_one_request_only(bench):
    for name in "first", "second":
        bench.ask("a", name, command="sudo reboot")
    bench.tap(YES, seconds=0.79)
    bench.down(YES)
    bench.say("a", Withdraw("first"))
    bench.wait(2)
    bench.up(YES)
    bench.down(YES)
    bench.wait(0.81)
    assert bench.endings == [("first", "withdrawn")]
    bench.up(YES)
    assert bench.endings[1:] == [("second", "approve")]


def test_a_scene_press_arms_only_its_own_rail_at_once(bench):
    bench.ask("a", "ra")
    bench.ask("b", "rb")
    bench.tap(SCENE)
    bench.tap((8, 2))
    assert bench.light(APPROVE, "web") == DARK
    bench.tap(REJECT)
    assert bench.endings == [("rb", "reject")]


@pytest.mark.parametrize("fresh_start", [Attached, Unsure])
def test_a_fresh_surface_is_guarded(bench, fresh_start):
    bench.ask("a", "r")
    bench.apply(fresh_start("pad"))
    bench.tap(NO, seconds=0.5)
    assert bench.endings == []
    assert bench.light(NO).colour == "red"


def test_options_need_selection_and_at_most_four(bench):
    bench.ask("a", "q", question=True, options=("x", "y"))
    bench.ask("b", "many", question=True, options=tuple("abcde"))
    assert bench.light((4, 1)) == DARK
    bench.tap((8, 2))
    assert bench.light((4, 2)) == DARK
    bench.tap(SCENE)
    assert [bench.light(at).colour for at in (APPROVE, (4, 1), (5, 1), (6, 1))] == [
        "off",
        "lilac",
        "lilac",
        "off",
    ]
    bench.tap((5, 1))
    assert bench.endings == [("q", "y")]


def test_the_prompt_on_screen_is_offered_or_nothing(bench):
    bench.ask("a", "hidden", prompt=Prompt.HIDDEN, timeout=60)
    bench.ask("a", "shown", prompt=Prompt.SHOWN, timeout=2)
    bench.wait(1)
    assert bench.board.rows.find(agent("a")).offered.request.id == "shown"
    bench.wait(2)
    assert bench.light(YES) == DARK
    assert bench.endings == [("shown", "expired"), ("hidden", "handed_back")]


def test_stop_and_retry_lapse_with_their_turn(bench):
    bench.report("a", stop="t1")
    bench.tap(SCENE)
    stale = bench.light(STOP).target
    bench.report("a", stop="t2")
    bench.wait(1)
    bench.down(STOP, shown=stale)
    bench.tap(STOP)
    assert bench.light(STOP) == DARK and bench.light((0, 1)).pulse
    bench.report("a", State.ERROR, retry="t2")
    bench.tap(RETRY)
    assert [(type(order), order.turn) for order in bench.orders] == [(Stop, "t2"), (Retry, "t2")]


def test_more_shows_other_pages_and_clears_the_selection(bench):
    for number in range(8):
        bench.report(str(number))
    assert bench.light(MORE) == DARK
    bench.report("ninth")
    assert bench.light(MORE).colour == "white"
    bench.ask("ninth", "r")
    assert bench.light(MORE).colour == "amber"
    bench.tap(SCENE)
    bench.tap(MORE)
    assert (bench.board.selected, bench.light(SCENE).colour) == (None, "cyan")
    bench.tap(YES)
    assert bench.endings == [("r", "approve")]


def test_a_lease_keeps_its_row_across_conversations(bench):
    bench.apply(Leased(agent("lease"), row=4))
    for name in "old", "new":
        bench.apply(Joined(agent(name), agent("lease")))
        bench.report(name)
    bench.say("old", End())
    assert [(row.scene, row.agent.session, row.state) for row in bench.board.rows] == [(5, "new", "running")]


def test_a_conversation_that_outlives_its_launcher_keeps_the_row_and_its_request(bench):
    bench.apply(Leased(agent("lease"), row=4, session=agent("job")))
    bench.ask("job", "r")
    bench.apply(Released(agent("lease")))
    assert [(row.scene, row.lease, row.state) for row in bench.board.rows] == [
        (5, None, "waiting_for_approval")
    ]
    bench.say("job", End())
    assert list(bench.board.rows) == []


def test_past_a_limit_there_is_no_decision_at_once(bench):
    for number in range(65):
        bench.ask("0", f"r{number}")
    for number in range(1, 257):
        bench.ask(str(number), f"agent{number}")
    assert bench.endings == [("r64", "handed_back"), ("agent256", "handed_back")]
    assert sum(isinstance(effect, Refused) for effect in bench.effects) == 2


def test_a_quiet_desk_dims_but_never_while_something_waits():
    bench = Bench("pad", dim_after=10)
    bench.report("a")
    bench.wait(11)
    assert bench.light((0, 1)).dim
    bench.ask("b", "r")
    assert not bench.light((0, 1)).dim
    bench.wait(100)
    assert not bench.light((0, 1)).dim
