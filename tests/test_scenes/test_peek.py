import string

import pytest

from scenes.frame import APPROVE, STOP
from scenes.grid.font import letters
from scenes.grid.peek import PEEK_AFTER, QUICKEST_STEP
from scenes.grid.presses import GUARD
from scenes.messages import Ask, Describe, End, Withdraw, Work
from scenes.model import Request
from scenes.touches import Unsure
from tests.rig.reading import read_scroll
from tests.test_scenes.table import Table

SCENE, YES = (8, 1), (5, 1)


@pytest.fixture
def table():
    table = Table("pad", "other")
    table.say("a", Describe("api"))
    table.report("a", stop="turn")
    return table


def ask(table, command):
    table.say("a", Ask(Request("1", command, command=command)))


def is_peeking(table):
    return not any(light.target for light in table.board.frame("pad").values())


def peeked(table):
    table.down(SCENE)
    table.wait(PEEK_AFTER + QUICKEST_STEP / 2)
    pictures = []
    while is_peeking(table):
        pictures.append(table.board.frame("pad"))
        table.wait(QUICKEST_STEP)
    return read_scroll(pictures)


def test_every_character_of_a_keyboard_has_a_letter_of_its_own():
    assert set(string.printable) - set("\t\n\r\x0b\x0c") <= letters().keys()
    assert len(set(letters().values())) == len(letters())


@pytest.mark.parametrize(
    ("command", "read"),
    [
        ("/bin/bash -lc 'git branch -D old'", "api git branch -D old"),
        ("rm caf\u00e9 \u65e5\u672c", "api rm caf□ □□"),
        ("ls\nreboot", "api ls ⏎ reboot"),
        ("echo " + "ab" * 100, "api echo " + ("ab" * 100)[:95] + "…"),
        (string.punctuation, f"api {string.punctuation}"),
    ],
)
def test_the_name_and_the_request_go_by(table, command, read):
    ask(table, command)
    assert peeked(table) == read


def test_a_row_that_asks_nothing_says_what_it_does(table):
    table.say("a", Work({"1": "make test"}))
    assert peeked(table) == "api make test"


def test_a_tap_only_selects(table):
    ask(table, "ls")
    table.tap(SCENE, seconds=PEEK_AFTER - 0.01)
    table.wait(0.1)
    assert table.light(YES).target and table.light(APPROVE).target


@pytest.mark.parametrize("control", [YES, (7, 1), APPROVE, STOP])
def test_nothing_is_armed_meanwhile_and_the_guard_follows(table, control):
    ask(table, "ls")
    table.down(SCENE)
    shown = table.light(control).target
    table.wait(1.5)
    assert shown and is_peeking(table) and table.light(YES, "other").target
    table.down(control, shown=shown)
    table.up(control)
    table.up(SCENE)
    table.tap(SCENE)  # which would otherwise arm the rail at once
    table.wait(GUARD - 0.1)
    assert not table.light(control).target and not table.orders
    table.wait(0.1)
    assert table.light(control).target == shown


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.up(SCENE),
        lambda table: table.say("a", Withdraw("1")),
        lambda table: table.say("a", End()),
        lambda table: table.apply(Unsure("pad")),
    ],
)
def test_it_ends_with_the_finger_the_request_the_row_or_a_stall(table, change):
    ask(table, "make something long")
    table.report("b")
    table.down(SCENE)
    table.wait(1.5)
    assert is_peeking(table)
    change(table)
    assert table.light((0, 2)).colour == "blue"
    table.wait(1)
    assert not is_peeking(table)
