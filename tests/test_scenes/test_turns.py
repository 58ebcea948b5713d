"""A turn's result and record, the pads beside it, and what counts as seeing it."""

import pickle

import pytest

from scenes.events import Attached, Joined, Leased, Recorded, Seen, Slept
from scenes.frame import Action, Colour
from scenes.messages import Change, Changed, End, Prompted, Ran, Stalled, Work
from scenes.model import LONGEST_DETAIL, LONGEST_SUMMARY, State
from scenes.screens import card, targets
from scenes.touches import Pressed
from scenes.turns.record import MOST_FILES, MOST_LISTED
from scenes.turns.result import CUT_MARK, ends_on_a_question
from tests.test_scenes.table import Table, agent

RISKY = "rm -rf migrations && git reset --hard"


@pytest.fixture
def table():
    return Table("pad")


def row(table, name="a"):
    return table.board.rows.find(agent(name))


def view(table, name="a"):
    return table.board.view(row(table, name), table.now)


def turn(table, *news, ending=State.SUCCESS, message="Done.", **fields):
    table.report("a")
    for each in Prompted("fix it"), *news:
        table.say("a", each)
    table.wait(41)
    table.report("a", ending, message=message, **fields)
    table.wait(3)


def colours(table):
    return [table.light((x, 1)).colour for x in range(4)]


def ended(table):
    records = [effect.record for effect in table.effects if isinstance(effect, Recorded)]
    return {record.id: record for record in records if record.ended}


def test_a_failure_with_a_long_log_shows_both_its_ends_and_another_log_is_news(table):
    for failed in "test_a", "test_b":
        log = "make test\n" + "passed\n" * 100 + f"FAILED {failed}\n1 failed\n"
        table.report("a", State.ERROR, message=log)
        assert (view(table).needs, view(table).message) == ("failure", "make test ⏎ … ⏎ 1 failed")
        assert (row(table).turn.record.result, card(row(table), lambda _: None).remark) == (log, "")
        table.apply(Seen(agent("a")))
        table.report("a", State.ERROR, message=log)
        assert view(table).needs is None


def test_a_result_is_kept_whole_and_its_line_is_its_last_paragraph(table):
    text = "The tests fail.\n" * 100 + "\nFixtures or a migration?\n"
    turn(table, message=text)
    assert row(table).turn.record.result == text
    assert (view(table).message, view(table).turn.asks) == ("Fixtures or a migration?", True)
    assert colours(table) == [Colour.GREEN, Colour.OFF, Colour.WHITE, Colour.OFF]
    table.tap((0, 1))
    assert colours(table) == [Colour.WHITE, Colour.OFF, Colour.WHITE, Colour.OFF]
    turn(table)
    assert colours(table)[2] is Colour.OFF


@pytest.mark.parametrize("filler", ["x", "\x1b", "é\n"])
def test_past_the_limits_the_end_is_kept(table, filler):
    turn(table, message=filler * LONGEST_DETAIL + " So which?")
    result, line = row(table).turn.record.result, view(table).message
    assert result.startswith(CUT_MARK) and result.endswith("So which?") and len(result) == LONGEST_DETAIL
    assert line.startswith("[cut]") and line.endswith("So which?") and len(line) == LONGEST_SUMMARY
    assert "\x1b" not in result + line


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("Shall I go on?", True),
        ("**Which one?**", True),
        ("Fixtures or a migration? Let me know.", True),
        ("Which?\n- fixtures\n- a migration", True),
        ("Which?\n\n1. fixtures\n\n2. a migration\n", True),
        ("続けますか\N{FULLWIDTH QUESTION MARK}", True),
        ("Why did it fail?\n\nThe cache was stale.", False),
        ("It now calls /cart?id=1 only once.", False),
        ("I used `a ? b : c` there.", False),
        ("```\nok ? 1 : 2\n```", False),
        ("I changed:\n\n- one\n- two", False),
        ("", False),
    ],
)
def test_what_ends_on_a_question(text, asks):
    assert ends_on_a_question(text) is asks


def test_the_record_counts_and_names_only_commands_whose_last_run_failed(table):
    edits = Changed((Change("a", 30), Change("b", 2, 1))), Changed((Change("a", 10),))
    runs = Ran("make", failed=True), Ran("bash -lc 'sh test.sh'", failed=True), Ran("make")
    turn(table, *edits, *runs)
    seen = view(table).turn
    assert (seen.prompt, seen.seconds, seen.ended) == ("fix it", 41, 42)
    assert (seen.files, seen.added, seen.removed, seen.commands) == (2, 42, 1, 3)
    assert (seen.failed, seen.risky) == (("sh test.sh",), ())
    table.say("a", Changed((Change("c", 5),), is_whole=True))  # It can come just after the end.
    assert (view(table).turn.files, view(table).turn.added, len(ended(table))) == (1, 5, 1)


def test_what_was_not_followed_from_its_start_is_unknown_but_a_risk_is_still_told(table):
    table.report("a")
    table.say("a", Ran(RISKY))
    table.say("a", Changed((Change("a", 1),)))
    table.report("a", State.SUCCESS)
    seen = view(table).turn
    assert (seen.prompt, seen.commands, seen.files, seen.failed) == (None, None, None, None)
    assert seen.risky == (RISKY,)


@pytest.mark.parametrize(
    ("ran", "is_risky"),
    [
        (Ran(RISKY), True),
        (Ran(words="Edit /etc/hosts", hold=True), True),
        (Ran("echo > ~/.config/cuelight/settings.toml"), True),
        (Ran(RISKY, asked=True), False),
        (Ran(RISKY, asked=None), False),
        (Ran("ls"), False),
    ],
)
def test_pad_four_is_red_for_what_would_have_needed_a_hold(table, ran, is_risky):
    turn(table, ran)
    assert (colours(table)[3] is Colour.RED) is is_risky


@pytest.mark.parametrize("ending", [State.SUCCESS, State.CANCELLED, State.IDLE])
def test_a_risk_outlasts_later_turns_until_it_is_seen(table, ending):
    turn(table, Ran(RISKY))
    table.report("a")
    table.tap((0, 1))  # While it runs there is nothing to see.
    turn(table, ending=ending)
    assert (colours(table)[3], view(table).turn.risky, view(table).needs) == (Colour.RED, (RISKY,), "result")
    table.tap((0, 1))
    assert (colours(table)[3], view(table).turn.risky, view(table).needs) == (Colour.OFF, (), None)


def test_ten_thousand_calls_leave_a_small_record(table):
    table.report("a")
    table.say("a", Prompted("go"))
    for number in range(MOST_FILES + 1):
        table.say("a", Ran(f"job {number}", failed=True, hold=True))
        table.say("a", Changed((Change(str(number), 1),)))
    seen = view(table).turn
    assert (seen.commands, seen.files, len(seen.failed)) == (10_001, MOST_FILES, MOST_LISTED)
    assert seen.risky[MOST_LISTED:] == ("and 9,991 more",)
    assert len(pickle.dumps((row(table).open_turn.record, row(table).unseen_risks))) < 2000


def test_background_work_and_a_stall_have_the_second_pad(table):
    table.report("a")
    table.say("a", Stalled("429, attempt 5/10"))
    assert (table.light((1, 1))[:3], view(table).state_in_words) == ((Colour.YELLOW, False, True), "stalled")
    table.say("a", Stalled())
    assert colours(table)[1] is Colour.BLUE
    turn(table, Work(background=1))
    assert (table.light((1, 1))[:2], view(table).turn.background) == ((Colour.BLUE, True), 1)
    table.say("a", Work(background=0))
    assert colours(table)[1] is Colour.OFF


@pytest.mark.parametrize("ending", [State.SUCCESS, State.ERROR])
def test_selecting_and_a_short_peek_see_nothing_but_a_whole_peek_does(table, ending):
    turn(table, ending=ending)
    table.tap((8, 1))
    table.tap((8, 1), seconds=1)
    table.wait(1)
    assert view(table).needs and not table.light((0, 1)).dim
    table.tap((8, 1), seconds=10)
    assert not view(table).needs and table.light((0, 1)).dim
    assert [record.seen for record in ended(table).values()] == [True]


def test_a_peek_that_the_machine_sleeps_through_sees_nothing(table):
    turn(table)
    table.down((8, 1))
    table.wait(1)
    table.now += 600
    table.apply(Slept(600))
    table.wait(10)
    assert view(table).needs == "result"


def test_a_result_that_comes_during_a_peek_is_not_seen_by_it(table):
    turn(table)
    table.down((8, 1))
    table.wait(1)
    table.report("a", State.SUCCESS, message="Another.")
    table.wait(10)
    assert view(table).unread


def test_a_screen_sees_only_the_result_that_it_has_shown_and_can_mark_it_unread(table):
    def press(target):
        table.apply(Pressed("screen", target))
        return view(table).unread

    table.apply(Attached("screen", is_screen=True))
    turn(table)
    old = targets(row(table))[Action.SEE]
    turn(table, Ran(RISKY))
    assert press(old)
    assert not press(targets(row(table))[Action.SEE])
    assert press(targets(row(table))[Action.MARK_UNREAD])
    assert colours(table)[3] is Colour.RED


@pytest.mark.parametrize("ending", [State.SUCCESS, State.ERROR])
@pytest.mark.parametrize("seems_to_go_on", [False, True])
def test_a_result_that_is_told_again_is_no_news(table, ending, seems_to_go_on):
    turn(table, ending=ending, turn="1")
    table.apply(Seen(agent("a")))
    if seems_to_go_on:
        table.report("a")
    table.report("a", ending, message="Done.", turn="1", cue="idle")
    assert (view(table).needs, view(table).message, view(table).turn.prompt) == (None, "Done.", "fix it")
    assert len(ended(table)) == 1
    table.report("a", ending, message="Done.", turn="2")
    assert view(table).needs and len(ended(table)) == 2


def test_a_turn_that_proves_to_have_failed_is_news_and_keeps_its_record(table):
    turn(table, Ran("make"), ending=State.CANCELLED, message="", turn="1")
    table.apply(Seen(agent("a")))
    table.report("a", State.ERROR, message="Overloaded", turn="1")
    table.say("a", Ran(words="make", failed=True))
    [record] = ended(table).values()
    assert (record.state, record.prompt, record.result) == (State.ERROR, "fix it", "Overloaded")
    assert (record.commands, record.failed, view(table).needs) == (1, ("make",), "failure")


def test_work_that_is_no_turn_leaves_the_last_record(table):
    turn(table)
    table.report("a")
    table.report("a", State.IDLE)
    assert (view(table).turn.prompt, len(ended(table))) == ("fix it", 1)


def test_a_turn_follows_its_conversation_to_another_row(table):
    for event in Leased(agent("first")), Joined(agent("a"), agent("first")):
        table.apply(event)
    table.report("a")
    table.say("a", Prompted("fix it"))
    table.say("a", Ran("make"))
    for event in Joined(agent("b"), agent("first")), Leased(agent("second"), session=agent("a")):
        table.apply(event)
    table.report("b", State.SUCCESS)
    table.report("a", State.SUCCESS)
    assert (view(table, "a").turn.commands, view(table, "b").turn.commands) == (1, None)


def test_an_old_answer_that_is_told_as_idle_after_other_work_stays_as_it_was(table):
    turn(table, turn="first")
    table.report("a")
    table.report("a", State.IDLE, message="Done.", turn="first")
    assert [record.state for record in ended(table).values()] == [State.SUCCESS] and row(table).unread


def test_a_turn_that_is_told_only_at_its_end_has_no_start(table):
    table.report("a", State.IDLE)
    table.say("a", Prompted("fix it", tells_calls=False))
    table.report("a", State.SUCCESS)
    assert [(record.prompt, record.began) for record in ended(table).values()] == [("fix it", None)]


@pytest.mark.parametrize(("told_as", "is_unread"), [(State.SUCCESS, True), (State.IDLE, False)])
def test_an_unseen_result_returns_with_a_new_holder_but_not_with_a_resumed_chat(table, told_as, is_unread):
    turn(table, turn="1")
    table.say("a", End())
    table.report("a", told_as, message="Done.", turn="1")
    assert (view(table).unread, view(table).turn.prompt, len(ended(table))) == (is_unread, "fix it", 1)


@pytest.mark.parametrize("was_asked", [True, False])
def test_an_answer_leaves_the_row_with_its_conversation_unless_a_risk_is_unseen(table, was_asked):
    """Otherwise a reply to its question would go to the next conversation."""
    for event in Leased(agent("lease")), Joined(agent("a"), agent("lease")):
        table.apply(event)
    turn(table, Ran("git reset --hard", asked=was_asked), message="Fixtures or a migration?", turn="1")
    table.apply(Joined(agent("b"), agent("lease")))
    table.report("b", State.IDLE)
    row = view(table, "b")
    if was_asked:
        assert (row.state, row.turn, row.message, row.needs) == (State.IDLE, None, "", None)
    else:
        assert (row.turn.risky, row.needs) == (("git reset --hard",), "result")
    assert [each.result for each in ended(table).values()] == ["Fixtures or a migration?"]


@pytest.mark.parametrize("ending", [State.SUCCESS, State.CANCELLED, State.ERROR])
def test_only_a_failure_keeps_its_stall(table, ending):
    turn(table, Stalled("usage limit"), ending=ending)
    assert bool(view(table).stalled) == (ending is State.ERROR)
