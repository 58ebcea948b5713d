"""How long each kind of request waits, and what a restart puts back."""

import pytest

from scenes.events import (
    Attached,
    Detached,
    Leased,
    Lent,
    PhoneOnCall,
    Reopening,
    Reserved,
    Restored,
    Ruled,
    Slept,
)
from scenes.model import Place, Prompt, State
from scenes.rules import Rules
from tests.test_scenes.table import Table, agent

YES = (5, 1)
DAY = 86_400


def seconds_left(table, name):
    return table.board.view(table.board.rows.find(agent(name)), table.now).requests[0].seconds_left


def test_a_free_request_waits_for_days_with_no_surface():
    table = Table()
    table.ask("a", "free", prompt=Prompt.SHOWN)
    table.apply(Attached("pad"))
    table.apply(Detached("pad"))
    table.wait(3 * DAY)
    assert seconds_left(table, "a") is None
    table.apply(Attached("pad"))
    table.wait(1)
    table.tap(YES)
    assert table.endings == [("free", "approve")]


def test_a_free_request_with_a_limit_needs_no_surface_but_expires():
    table = Table()
    table.ask("a", "limited", prompt=Prompt.SHOWN, timeout=100, free=True)
    table.wait(99)
    assert (table.endings, seconds_left(table, "a")) == ([], 1)
    table.wait(1)
    assert table.endings == [("limited", "expired")]


@pytest.mark.parametrize(("prompt", "grace"), [(Prompt.HIDDEN, 3), (Prompt.NONE, 30), (Prompt.SHOWN, 30)])
def test_a_blocking_request_outlasts_the_last_surface_by_its_grace(prompt, grace):
    table = Table("pad", "web")
    table.ask("a", "first", prompt=prompt, timeout=600)
    table.apply(Detached("web"))
    table.wait(100)
    table.apply(Detached("pad"))
    table.wait(grace - 1)
    assert seconds_left(table, "a") == 1
    table.apply(Attached("pad"))
    table.wait(100)
    assert (table.endings, seconds_left(table, "a")) == ([], 401 - grace)

    table.apply(Detached("pad"))
    table.ask("b", "late", prompt=prompt, timeout=600)
    table.wait(grace - 0.1)
    assert table.endings == [("late", "handed_back")]
    table.wait(0.2)
    assert table.endings[1:] == [("first", "handed_back")]


def test_the_grace_never_lengthens_a_timeout():
    table = Table("pad")
    table.ask("a", "short", timeout=5)
    table.apply(Detached("pad"))
    table.wait(5)
    assert table.endings == [("short", "expired")]


def test_reopening_a_device_is_not_losing_it():
    table = Table("pad")
    table.ask("a", "before", prompt=Prompt.HIDDEN, timeout=60)
    table.apply(Reopening("midi", under_way=True))
    table.apply(Detached("pad"))
    table.ask("b", "during", prompt=Prompt.HIDDEN, timeout=60)
    table.wait(6)
    table.apply(Reopening("midi", under_way=False))
    table.wait(2.9)
    assert table.endings == []
    table.wait(0.2)
    assert table.endings == [("before", "handed_back"), ("during", "handed_back")]


def test_requests_wait_for_a_lent_device_but_no_new_one_hides_its_prompt():
    table = Table("pad")
    table.ask("a", "before", prompt=Prompt.HIDDEN, timeout=60)
    table.apply(Lent(True))
    table.apply(Detached("pad"))
    table.wait(1)
    table.ask("b", "hidden", prompt=Prompt.HIDDEN, timeout=60)
    table.ask("c", "promptless", prompt=Prompt.NONE, timeout=600)
    table.wait(58)
    assert table.endings == [("hidden", "handed_back")]
    table.wait(100)
    assert table.endings[1:] == [("before", "expired")]
    table.apply(Lent(False))
    assert seconds_left(table, "c") == 30


def test_a_phone_on_call_keeps_only_requests_that_have_no_prompt():
    table = Table()
    table.apply(PhoneOnCall(True))
    for prompt in Prompt:
        table.ask(prompt, prompt, prompt=prompt, timeout=600)
    table.wait(100)
    assert table.endings == [("shown", "handed_back"), ("hidden", "handed_back")]
    table.apply(PhoneOnCall(False))
    table.wait(29)
    assert len(table.endings) == 2
    table.wait(1)
    assert table.endings[2:] == [("none", "handed_back")]


def test_sleep_uses_up_neither_a_timeout_nor_a_grace():
    table = Table("pad")
    table.ask("a", "ask", timeout=60)
    table.apply(Detached("pad"))
    table.wait(10)
    table.now += DAY
    table.apply(Slept(DAY))
    assert (table.endings, seconds_left(table, "a")) == ([], 20)
    table.apply(Attached("pad"))
    table.wait(49)
    assert table.endings == []
    table.wait(1)
    assert table.endings == [("ask", "expired")]


def test_new_rules_apply_to_rows_that_are_already_there():
    table = Table("pad")
    table.report("a")
    table.apply(Ruled(Rules(expire_after=5)))
    table.wait(5)
    assert list(table.board.rows) == []


def place(index, *names, state=State.IDLE):
    return Place(index, tuple(map(agent, names)), "old\x1b", "/work", state, unread=True)


def seats(table):
    return {row.conversation.session: row.index for row in table.board.rows}


def test_a_reserved_row_is_dark_and_goes_to_its_own_agent_by_any_name():
    table = Table("pad")
    for event in Reserved(place(0, "lease", "chat")), Reserved(place(1, "never")):
        table.apply(event)
    assert not any(table.light((x, 1)).target or table.light((x, 1)).colour != "off" for x in range(9))
    table.apply(Leased(agent("newcomer"), row=0))
    table.report("chat", State.IDLE)
    row = table.board.rows.find(agent("chat"))
    assert (row.label, row.unread) == (r"old\x1b", True)
    table.wait(16)
    table.report("later")
    assert seats(table) == {"newcomer": 2, "chat": 0, "never": 1, "later": 3}  # Its result is unread.
    table.tap((0, 2))
    table.wait(6)
    table.report("last")
    assert seats(table) == {"newcomer": 2, "chat": 0, "last": 1, "later": 3}


def test_a_restored_row_has_nothing_to_answer_and_keeps_its_age():
    table = Table("pad", expire_after=100)
    table.apply(Restored(place(0, "a", state=State.WAITING_FOR_APPROVAL), quiet_for=90))
    table.wait(9)
    assert table.light((1, 1)).pulse and not table.light(YES).target
    table.wait(1)
    assert seats(table) == {}
