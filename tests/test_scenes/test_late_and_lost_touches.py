"""A press goes by when the finger moved, whenever and whether the board hears of it."""

import pytest

from scenes.frame import APPROVE, DARK, Control
from scenes.touches import Down, Quiet, Unsure, Up
from tests.test_scenes.table import Table

YES, NO, OTHER = Control(5, 1), Control(7, 1), Control(4, 4)


@pytest.fixture
def table():
    return Table("pad", "web")


def hear_late(table, lag, *touches):
    table.wait(lag)
    for touch in touches:
        table.apply(touch)


def test_a_tap_whose_release_is_heard_late_is_no_hold(table):
    table.ask("a", "r", command="rm -rf build")
    began = table.now
    table.down(YES)
    hear_late(table, 0.91, Up("pad", YES, began + 0.06))
    assert table.endings == []


def test_a_hold_that_is_heard_all_at_once_is_still_a_hold(table):
    table.ask("a", "r", command="rm -rf build")
    began, shown = table.now, table.light(YES).target
    hear_late(table, 0.9, Down("pad", YES, shown, began), Up("pad", YES, began + 0.85))
    assert table.endings == [("r", "approve")]


def test_a_palm_whose_second_contact_is_heard_late_approves_nothing(table):
    table.ask("a", "r")
    began = table.now
    table.apply(Down("pad", YES, table.light(YES).target, began))
    hear_late(table, 0.1, Down("pad", OTHER, None, began + 0.01), Quiet("pad", began + 0.04))
    assert table.endings == []


def test_a_contact_made_during_the_guard_is_dropped_however_late_it_is_heard(table):
    table.ask("a", "r")
    began, shown = table.now, table.light(NO).target
    table.apply(Unsure("pad"))
    hear_late(table, 0.9, Down("pad", NO, shown, began + 0.4))
    assert table.endings == []


def test_a_tap_after_a_lost_release_is_no_hold(table):
    table.ask("a", "r", command="rm -rf build")
    table.down(YES)
    table.wait(3)
    table.tap(YES, seconds=0.05)
    assert table.endings == []
    table.tap(YES, seconds=0.85)
    assert table.endings == [("r", "approve")]


def test_a_forgotten_contact_decides_nothing_when_it_is_released_after_all(table):
    table.ask("a", "r", command="rm -rf build")
    table.tap(YES, seconds=4.1)
    assert table.endings == []


def test_approve_and_options_are_dark_beside_a_finger_until_it_is_forgotten(table):
    table.ask("a", "r")
    table.ask("b", "q", question=True, options=("x",))
    table.tap((8, 2))
    table.down(OTHER)
    table.wait(0.25)
    assert table.light(YES) == table.light((4, 2)) == DARK
    assert table.light(NO).target and table.light(YES, "web").target
    table.wait(3.8)
    assert table.light((4, 2)).target
    table.tap(YES)
    assert table.endings == [("r", "approve")]


def test_the_control_under_the_finger_stays_lit_and_the_rest_return_on_release(table):
    table.ask("a", "r", command="rm -rf build")
    table.tap((8, 1))
    table.down(YES)
    table.wait(0.5)
    assert table.light(YES).target and table.light(APPROVE) == DARK
    table.up(YES)
    assert table.light(APPROVE).target
