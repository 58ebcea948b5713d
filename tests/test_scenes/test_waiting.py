"""How long each kind of request waits, and what a restart puts back."""

import pytest

from scenes.events import Attached, Detached, Leased, PhoneOnCall, Reopening, Reserved, Restored, Ruled, Slept
from scenes.model import Place, Prompt, State
from scenes.rules import Rules
from tests.test_scenes.bench import Bench, agent

YES = (5, 1)
DAY = 86_400


def seconds_left(bench, name):
    return bench.board.view(bench.board.rows.find(agent(name)), bench.now).requests[0].seconds_left


def test_a_free_request_waits_for_days_with_no_surface():
    bench = Bench()
    bench.ask("a", "free", prompt=Prompt.SHOWN)
    bench.apply(Attached("pad"))
    bench.apply(Detached("pad"))
    bench.wait(3 * DAY)
    assert seconds_left(bench, "a") is None
    bench.apply(Attached("pad"))
    bench.wait(1)
    bench.tap(YES)
    assert bench.endings == [("free", "approve")]


def test_a_free_request_with_a_limit_needs_no_surface_but_expires():
    bench = Bench()
    bench.ask("a", "limited", prompt=Prompt.SHOWN, timeout=100, free=True)
    bench.wait(99)
    assert (bench.endings, seconds_left(bench, "a")) == ([], 1)
    bench.wait(1)
    assert bench.endings == [("limited", "expired")]


@pytest.mark.parametrize(("prompt", "grace"), [(Prompt.HIDDEN, 3), (Prompt.NONE, 30), (Prompt.SHOWN, 30)])
def test_a_blocking_request_outlasts_the_last_surface_by_its_grace(prompt, grace):
    bench = Bench("pad", "web")
    bench.ask("a", "first", prompt=prompt, timeout=600)
    bench.apply(Detached("web"))
    bench.wait(100)
    bench.apply(Detached("pad"))
    bench.wait(grace - 1)
    assert seconds_left(bench, "a") == 1
    bench.apply(Attached("pad"))
    bench.wait(100)
    assert (bench.endings, seconds_left(bench, "a")) == ([], 401 - grace)

    bench.apply(Detached("pad"))
    bench.ask("b", "late", prompt=prompt, timeout=600)
    bench.wait(grace - 0.1)
    assert bench.endings == [("late", "handed_back")]
    bench.wait(0.2)
    assert bench.endings[1:] == [("first", "handed_back")]


def test_the_grace_never_lengthens_a_timeout():
    bench = Bench("pad")
    bench.ask("a", "short", timeout=5)
    bench.apply(Detached("pad"))
    bench.wait(5)
    assert bench.endings == [("short", "expired")]


def test_reopening_a_device_is_not_losing_it():
    bench = Bench("pad")
    bench.ask("a", "before", prompt=Prompt.HIDDEN, timeout=60)
    bench.apply(Reopening("midi", under_way=True))
    bench.apply(Detached("pad"))
    bench.ask("b", "during", prompt=Prompt.HIDDEN, timeout=60)
    bench.wait(6)
    bench.apply(Reopening("midi", under_way=False))
    bench.wait(2.9)
    assert bench.endings == []
    bench.wait(0.2)
    assert bench.endings == [("before", "handed_back"), ("during", "handed_back")]


def test_a_phone_on_call_keeps_only_requests_that_have_no_prompt():
    bench = Bench()
    bench.apply(PhoneOnCall(True))
    for prompt in Prompt:
        bench.ask(prompt, prompt, prompt=prompt, timeout=600)
    bench.wait(100)
    assert bench.endings == [("shown", "handed_back"), ("hidden", "handed_back")]
    bench.apply(PhoneOnCall(False))
    bench.wait(29)
    assert len(bench.endings) == 2
    bench.wait(1)
    assert bench.endings[2:] == [("none", "handed_back")]


def test_sleep_uses_up_neither_a_timeout_nor_a_grace():
    bench = Bench("pad")
    bench.ask("a", "ask", timeout=60)
    bench.apply(Detached("pad"))
    bench.wait(10)
    bench.now += DAY
    bench.apply(Slept(DAY))
    assert (bench.endings, seconds_left(bench, "a")) == ([], 20)
    bench.apply(Attached("pad"))
    bench.wait(49)
    assert bench.endings == []
    bench.wait(1)
    assert bench.endings == [("ask", "expired")]


def test_new_rules_apply_to_rows_that_are_already_there():
    bench = Bench("pad")
    bench.report("a")
    bench.apply(Ruled(Rules(expire_after=5)))
    bench.wait(5)
    assert list(bench.board.rows) == []


def place(index, *names, state=State.IDLE):
    return Place(index, tuple(map(agent, names)), "old\x1b", "/work", state, unread=True)


def seats(bench):
    return {row.agent.session: row.index for row in bench.board.rows}


def test_a_reserved_row_is_dark_and_goes_to_its_own_agent_by_any_name():
    bench = Bench("pad")
    for event in Reserved(place(0, "lease", "chat")), Reserved(place(1, "never")):
        bench.apply(event)
    assert not any(bench.light((x, 1)).target or bench.light((x, 1)).colour != "off" for x in range(9))
    bench.apply(Leased(agent("newcomer"), row=0))
    bench.report("chat", State.IDLE)
    row = bench.board.rows.find(agent("chat"))
    assert (row.label, row.unread) == (r"old\x1b", True)
    bench.wait(16)
    bench.report("later")
    assert seats(bench) == {"newcomer": 2, "chat": 0, "later": 1}


def test_a_restored_row_has_nothing_to_answer_and_keeps_its_age():
    bench = Bench("pad", expire_after=100)
    bench.apply(Restored(place(0, "a", state=State.WAITING_FOR_APPROVAL), quiet_for=90))
    bench.wait(9)
    assert bench.light((3, 1)).pulse and not bench.light(YES).target
    bench.wait(1)
    assert seats(bench) == {}
