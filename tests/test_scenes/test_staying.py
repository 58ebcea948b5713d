"""Rows that outlast their agents, and the rows that agents come back to."""

import pytest

from scenes.events import Forgotten, Joined, Leased, Recorded, Seen, Slept
from scenes.messages import LOST, Describe, End, Prompted, Ran, Report
from scenes.model import MAX_AGENTS, Ending, State
from tests.test_scenes.table import Table, agent

KILLED = End(stay=True, reason="killed")


@pytest.fixture
def table():
    return Table("pad", expire_after=600)


def launch(table, name, folder=None, row=None, **description):
    describe = Describe(cwd=f"/work/{folder or name}", **description)
    table.apply(Leased(agent(name), row, describe=describe))
    table.say(name, describe)
    return table.board.rows.find(agent(name)).index + 1


def work(table, name):
    table.report(name, stop="turn")
    table.say(name, Prompted("fix it"))
    table.say(name, Ran("make", failed=True))


def shown(table):
    return [
        (row.index + 1, row.state, row.message) for row in sorted(table.board.rows, key=lambda r: r.index)
    ]


def records(table):
    return {each.record.id: each.record for each in table.effects if isinstance(each, Recorded)}.values()


def test_a_death_in_mid_turn_is_a_failure_with_its_record_and_offers_nothing(table):
    launch(table, "a")
    work(table, "a")
    table.ask("a", "ls")
    table.say("a", KILLED)
    assert shown(table) == [(1, State.ERROR, "died in mid-turn: killed")]
    assert [(each.state, each.prompt, each.failed) for each in records(table)] == [
        (State.ERROR, "fix it", ("make",))
    ]
    assert table.endings == [("ls", Ending.WITHDRAWN)] and Forgotten(agent("a")) in table.effects
    table.wait(1)
    table.tap((8, 1))
    table.wait(1)
    targets = [light.target for light in table.board.frame("pad").values() if light.target]
    assert {target.action.name for target in targets} == {"SELECT", "GO_THERE", "NEXT"}


@pytest.mark.parametrize("state", [State.RUNNING, State.SUCCESS, State.ERROR])
def test_it_stays_until_a_few_seconds_after_it_is_seen_or_else_until_it_expires(table, state):
    for name in "seen", "unseen":
        launch(table, name)
        table.report(name, state, cue="now")
        table.say(name, KILLED)
    table.wait(300)
    assert not any(row.open_offers() for row in table.board.rows)
    table.tap((0, 1))
    table.wait(4)
    assert len(table.board.rows) == 2
    table.wait(2)
    assert [row.index for row in table.board.rows] == [1]
    table.wait(290)
    assert len(table.board.rows) == 1
    table.wait(5)
    assert shown(table) == []


@pytest.mark.parametrize(
    ("state", "end"),
    [
        (State.RUNNING, End()),
        (State.SUCCESS, End()),
        (State.SUCCESS, End(linger=True)),
        (State.RUNNING, End(linger=True)),
        (State.RUNNING, End(stay=True)),
        (State.IDLE, KILLED),
        (State.IDLE, LOST),
        (State.WAITING_FOR_REPLY, KILLED),  # at a dialog before any prompt
    ],
)
def test_any_other_end_is_no_death(table, state, end):
    launch(table, "a")
    table.report("a", state)
    table.say("a", end)
    table.wait(2.1)
    assert shown(table) == [] and State.ERROR not in [each.state for each in records(table)]


@pytest.mark.parametrize("end", [KILLED, LOST], ids=["killed", "not yet confirmed"])
def test_a_sleep_does_not_count_towards_its_expiry(table, end):
    launch(table, "a")
    work(table, "a")
    table.say("a", end)
    table.now += 9000
    table.apply(Slept(9000))
    table.wait(590)
    assert len(table.board.rows) == 1
    table.wait(20)
    assert shown(table) == []


def test_a_result_that_has_been_seen_goes_with_its_agent(table):
    launch(table, "a")
    table.report("a", State.SUCCESS)
    table.apply(Seen(agent("a")))
    table.say("a", KILLED)
    assert shown(table) == []


@pytest.mark.parametrize(
    ("task", "seconds", "is_a_death"), [("", 0.1, True), ("", 3, False), ("x", 0, False)]
)
def test_a_turn_that_its_agent_aborts_as_it_dies(table, task, seconds, is_a_death):
    launch(table, "a", task=task)
    work(table, "a")
    table.report("a", State.CANCELLED)
    table.wait(seconds)
    table.say("a", KILLED)
    assert [each.state for each in records(table)] == [State.ERROR if is_a_death else State.CANCELLED]
    assert len(table.board.rows) == is_a_death


@pytest.mark.parametrize("away", [1, 60])
def test_a_lease_that_comes_back_goes_on_with_its_turn(table, away):
    launch(table, "a")
    work(table, "a")
    table.say("a", LOST)
    [row] = table.board.rows
    assert row.looks_unheard and not row.open_offers()
    table.wait(away)
    assert (row.state is State.ERROR) == (away > 5)
    assert launch(table, "a") == 1
    assert (shown(table), row.unheard, row.turn) == ([(1, State.RUNNING, "")], "", None)
    table.report("a", State.SUCCESS, message="Fixed.")
    table.wait(3600)
    assert [(each.state, each.prompt, each.result) for each in records(table)] == [
        (State.SUCCESS, "fix it", "Fixed.")
    ]
    assert row.unread and row.names


@pytest.mark.parametrize(("end", "left"), [(End(), []), (KILLED, [(1, "error", "died in mid-turn: killed")])])
def test_a_launcher_has_the_last_word_on_how_its_conversation_ended(table, end, left):
    launch(table, "lease")
    table.apply(Joined(agent("chat"), agent("lease")))
    work(table, "chat")
    table.say("chat", LOST)
    table.wait(1)
    table.say("lease", end)
    table.wait(10)
    assert shown(table) == left
    assert [row.conversation for row in table.board.rows] == [agent("chat")] * len(left)


def test_a_death_is_recorded_although_its_launcher_starts_the_agent_again(table):
    launch(table, "lease")
    table.apply(Joined(agent("chat"), agent("lease")))
    work(table, "chat")
    table.say("chat", LOST)
    table.apply(Joined(agent("next"), agent("lease")))
    table.report("next")
    table.wait(10)
    assert shown(table) == [(1, State.RUNNING, "")]
    assert [each.state for each in records(table)] == [State.ERROR]


def test_a_conversation_that_is_resumed_with_no_launcher_ends_like_any_other(table):
    launch(table, "lease")
    table.apply(Joined(agent("chat"), agent("lease")))
    work(table, "chat")
    table.say("lease", KILLED)
    table.say("chat", Report(State.IDLE))
    assert [(row.index, row.state) for row in table.board.rows] == [(0, State.IDLE)]
    table.say("chat", End())
    assert shown(table) == []


def test_a_full_board_gives_up_a_row_that_was_seen_and_then_the_oldest(table):
    for number in range(MAX_AGENTS):
        launch(table, f"old{number}")
    for number in 7, 3, 5:
        table.report(f"old{number}")
        table.say(f"old{number}", KILLED)
        table.wait(0.1)
    table.apply(Seen(agent("old5")))
    assert table.board.limits_reached() == []
    assert [launch(table, name) for name in "abc"] == [6, 8, 4]
    assert table.board.limits_reached()


def test_a_folder_gets_its_row_back_and_newcomers_leave_that_free_while_the_first_page_has_others(table):
    assert [launch(table, name) for name in ("cart", "api", "docs")] == [1, 2, 3]
    for name in "api", "cart":
        table.say(name, End())
    assert [launch(table, f"new{number}") for number in range(6)] == [4, 5, 6, 7, 8, 2]
    assert launch(table, "resumed", "cart", command="another") == 1
    assert launch(table, "late", "api") == 9


def test_a_row_is_kept_clear_only_for_a_few_days(table):
    launch(table, "old")
    table.say("old", End())
    table.wait(4 * 86400)
    assert launch(table, "new") == 1


def test_each_command_in_a_folder_takes_its_own_row_again_but_never_anothers_failure(table):
    def fail(name, task):
        number = launch(table, name, "shop", command="make", task=task)
        table.report(name, State.ERROR, message=name)
        table.say(name, End(stay=True))
        return number

    assert [launch(table, "agent", "shop"), fail("test", "t"), fail("lint", "l")] == [1, 2, 3]
    table.say("agent", End())
    assert [fail("lint again", "l"), fail("test again", "t"), launch(table, "again", "shop")] == [3, 2, 1]
    assert [message for _, _, message in shown(table)] == ["", "test again", "lint again"]


def test_a_row_that_is_asked_for_comes_first_unless_it_is_taken(table):
    launch(table, "a")
    table.say("a", End())
    assert launch(table, "again", "a", row=5) == 6
    assert launch(table, "b", row=5) == 2


def test_a_row_keeps_its_name_through_a_change_of_lease(table):
    launch(table, "cart", label="docs")
    table.apply(Leased(agent("cart"), describe=Describe("docs", "/work/cart")))
    assert [row.shown_name for row in table.board.rows] == ["docs"]
