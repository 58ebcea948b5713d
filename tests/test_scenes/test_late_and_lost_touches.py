"""A press goes by when the finger moved, whenever and whether the board hears of it."""

import pytest

from scenes.frame import APPROVE, DARK, Control
from scenes.touches import Down, Quiet, Unsure, Up
from tests.test_scenes.bench import Bench

YES, NO, OTHER = Control(5, 1), Control(7, 1), Control(4, 4)


@pytest.fixture
def bench():
    return Bench("pad", "web")


def hear_late(bench, lag, *touches):
    bench.wait(lag)
    for touch in touches:
        bench.apply(touch)


def test_a_tap_whose_release_is_heard_late_is_no_hold(bench):
    bench.ask("a", "r", command="rm -rf build")
    began = bench.now
    bench.down(YES)
    hear_late(bench, 0.91, Up("pad", YES, began + 0.06))
    assert bench.endings == []


def test_a_hold_that_is_heard_all_at_once_is_still_a_hold(bench):
    bench.ask("a", "r", command="rm -rf build")
    began, shown = bench.now, bench.light(YES).target
    hear_late(bench, 0.9, Down("pad", YES, shown, began), Up("pad", YES, began + 0.85))
    assert bench.endings == [("r", "approve")]


def test_a_palm_whose_second_contact_is_heard_late_approves_nothing(bench):
    bench.ask("a", "r")
    began = bench.now
    bench.apply(Down("pad", YES, bench.light(YES).target, began))
    hear_late(bench, 0.1, Down("pad", OTHER, None, began + 0.01), Quiet("pad", began + 0.04))
    assert bench.endings == []


def test_a_contact_made_during_the_guard_is_dropped_however_late_it_is_heard(bench):
    bench.ask("a", "r")
    began, shown = bench.now, bench.light(NO).target
    bench.apply(Unsure("pad"))
    hear_late(bench, 0.9, Down("pad", NO, shown, began + 0.4))
    assert bench.endings == []


def test_a_tap_after_a_lost_release_is_no_hold(bench):
    bench.ask("a", "r", command="rm -rf build")
    bench.down(YES)
    bench.wait(3)
    bench.tap(YES, seconds=0.05)
    assert bench.endings == []
    bench.tap(YES, seconds=0.85)
    assert bench.endings == [("r", "approve")]


def test_a_forgotten_contact_decides_nothing_when_it_is_released_after_all(bench):
    bench.ask("a", "r", command="rm -rf build")
    bench.tap(YES, seconds=4.1)
    assert bench.endings == []


def test_approve_and_options_are_dark_beside_a_finger_until_it_is_forgotten(bench):
    bench.ask("a", "r")
    bench.ask("b", "q", question=True, options=("x",))
    bench.tap((8, 2))
    bench.down(OTHER)
    bench.wait(0.25)
    assert bench.light(YES) == bench.light((4, 2)) == DARK
    assert bench.light(NO).target and bench.light(YES, "web").target
    bench.wait(3.8)
    assert bench.light((4, 2)).target
    bench.tap(YES)
    assert bench.endings == [("r", "approve")]


def test_the_control_under_the_finger_stays_lit_and_the_rest_return_on_release(bench):
    bench.ask("a", "r", command="rm -rf build")
    bench.tap((8, 1))
    bench.down(YES)
    bench.wait(0.5)
    assert bench.light(YES).target and bench.light(APPROVE) == DARK
    bench.up(YES)
    assert bench.light(APPROVE).target
