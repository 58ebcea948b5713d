"""Promises 1 to 3 and 6, against a tally that knows only what was said, shown and pressed."""

from copy import deepcopy

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from msgspec.structs import replace

from scenes import board
from scenes.events import Attached, Detached, Outcome, Said
from scenes.frame import ANSWERS, APPROVE, REJECT, STOP, Action, Colour, Control
from scenes.grid import presses
from scenes.messages import Answer, Ask, End, Report, Stop, Withdraw
from scenes.model import Ending, Prompt, Request, State
from scenes.rows import Row
from scenes.touches import Down, Quiet, Up
from tests.test_scenes.table import Table, agent

NAMES = st.sampled_from("abc")
SURFACES = st.sampled_from(["pad", "web"])
ACTIONS = [APPROVE, REJECT, STOP, *(Control(x, y) for x in range(4, 8) for y in (1, 2, 3))]
GUARD, KEPT_DOWN, FORGOTTEN, EPSILON = 0.5, 0.2, 4, 1e-6


class Desk(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.table = Table("pad", "web")
        self.present = {"pad": 0.0, "web": 0.0}  # since when
        self.sources = {name: lambda order: None for name in "abc"}
        self.asked, self.open = {}, {}  # by id: (agent, request, when)
        self.last_ending = {}
        self.in_flight, self.presses = [], []
        self.checked = self.left_at = 0
        self.unreleased = {}  # by surface and control: when the contact was

    def say(self, name, news):
        self.table.apply(Said(agent(name), news, self.sources[name]))

    @initialize(prompt=st.sampled_from(Prompt), depth=st.sampled_from([4, 2, 0]))
    def start_with_queues(self, prompt, depth):
        for _ in range(depth):
            self.ask("a", prompt, 60, {})
            self.ask("b", prompt, 60, {"command": "sudo x"})

    @rule(
        name=NAMES,
        prompt=st.sampled_from(Prompt),
        timeout=st.sampled_from([None, 1.5, 60]),
        kind=st.sampled_from([{}, {}, {"command": "sudo x"}, {"question": True, "options": ("x", "y")}]),
    )
    def ask(self, name, prompt, timeout, kind):
        request = Request(str(len(self.asked)), str(len(self.asked)), prompt=prompt, timeout=timeout, **kind)
        self.asked[request.id] = self.open[request.id] = name, request, self.table.now
        self.say(name, Ask(request))

    @precondition(lambda self: self.asked)
    @rule(data=st.data())
    def withdraw(self, data):
        request_id = data.draw(st.sampled_from(sorted(self.asked)))
        self.say(self.asked[request_id][0], Withdraw(request_id))

    @rule(
        name=NAMES, news=st.sampled_from([End(), Report(State.SUCCESS), Report(State.RUNNING, stop="turn")])
    )
    def tell(self, name, news):
        self.say(name, news)

    @rule(surface=SURFACES, stays=st.booleans())
    def replug(self, surface, stays):
        if self.present.pop(surface, None) is not None:
            self.left_at = self.table.now
        self.unreleased = {key: since for key, since in self.unreleased.items() if key[0] != surface}
        self.present |= {surface: self.table.now} if stays else {}
        self.table.apply(Attached(surface) if stays else Detached(surface))

    @rule(seconds=st.sampled_from([0.01, 0.04, 0.3, 0.6, 2]))
    def wait(self, seconds):
        self._wait(seconds)

    @rule(
        surface=SURFACES,
        at=st.sampled_from([Control(x, y) for x in (0, 8) for y in (1, 2, 3)]),
        lost=st.sampled_from([False, False, True]),
    )
    def navigate(self, surface, at, lost):
        if surface in self.present:
            self.table.down(at, surface)
            self.unreleased[surface, at] = self.table.now
            if not lost:
                self._release(surface, at, self.table.now)

    @rule(surface=SURFACES, data=st.data(), at_once=st.booleans())
    def reach(self, surface, data, at_once):
        """A finger comes down on what the user reads beside it. The news may take a while to arrive."""
        lit = [at for at in ACTIONS if surface in self.present and self.table.light(at, surface).target]
        if lit:
            holds = [at for at in lit if self.table.light(at, surface).pulse]
            at = data.draw(st.sampled_from(holds * 3 + lit))  # most of what can go wrong needs a hold
            views = [self.table.board.view(row, self.table.now) for row in self.table.board.rows]
            view = next(view for view in views if (view.scene == at.y if at.y else view.selected))
            self.in_flight.append((surface, at, self.table.light(at, surface).target, view.id, view.asking))
            if at_once:
                self.arrive(0.9)

    @rule(surface=SURFACES, data=st.data(), delay=st.sampled_from([0.6, 0.3, 0.01]))
    def lose_a_race_to_the_keyboard(self, surface, data, delay):
        self.reach(surface, data, at_once=False)
        if self.in_flight:
            *_, name, read = self.in_flight[-1]
            self.say(name, Withdraw(read or "none"))
            self._wait(delay)
            self.arrive(0.9)

    @precondition(lambda self: self.in_flight)
    @rule(seconds=st.sampled_from([0.04, 0.9]))
    def arrive(self, seconds, contact_lag=0, release_lag=0):
        """The finger is down for `seconds`. The board hears late, and of a release maybe never."""
        surface, at, target, name, read = self.in_flight.pop()
        began = self.table.now
        others = self._kept_down(surface, at, at_least=0)
        self._wait(contact_lag)
        self.presses = [(surface, at, name, read, 0 if release_lag is None else seconds, others)]
        self.table.apply(Down(surface, at, target, began))
        self.unreleased[surface, at] = began
        self._wait(began + 0.031 - self.table.now)
        self.table.apply(Quiet(surface, began + 0.031))
        if release_lag is not None:
            self._wait(began + seconds + release_lag - self.table.now)
            self._release(surface, at, began + seconds)
        self.every_order_is_accounted_for()
        self.presses = []

    @rule(
        surface=SURFACES,
        data=st.data(),
        seconds=st.sampled_from([0.06, 0.9]),
        contact_lag=st.sampled_from([0, 0.85, 4.5]),
        release_lag=st.sampled_from([0.85, None, 0]),
        again_after=st.sampled_from([None, 1, 3]),
    )
    def press_through_a_poor_link(self, surface, data, seconds, contact_lag, release_lag, again_after):
        self.reach(surface, data, at_once=False)
        if self.in_flight:
            press = self.in_flight[-1]
            self.arrive(seconds, contact_lag, release_lag)
            if again_after:
                self._wait(again_after)
                self.in_flight.append(press)
                self.arrive(0.05)

    def _release(self, surface, at, when):
        self.unreleased.pop((surface, at), None)
        self.table.apply(Up(surface, at, when))

    def _kept_down(self, surface, but, at_least):
        return [
            at
            for (where, at), since in self.unreleased.items()
            if where == surface and at != but and since + at_least <= self.table.now < since + FORGOTTEN
        ]

    def _wait(self, seconds):
        end = self.table.now + seconds
        while self.table.now < end:
            self.every_order_is_accounted_for()
            self.table.wait(min(self.table.next_deadline() or end, end) - self.table.now + 1e-9)
        self.every_order_is_accounted_for()

    @invariant()
    def every_order_is_accounted_for(self):
        effects, self.checked = self.table.effects[self.checked :], len(self.table.effects)
        for outcome in [effect for effect in effects if isinstance(effect, Outcome)]:
            order = outcome.order
            if isinstance(order, Answer):
                assert order.id in self.open, "a second ending"
                name, request, _ = self.open.pop(order.id)
                self.last_ending[name] = self.table.now
                assert outcome.source is self.sources[name], "sent to another agent"
                assert (order.ending is Ending.CHOSEN) == (order.choice is not None)
                assert (
                    request.timeout
                    or order.ending in (Ending.CHOSEN, Ending.WITHDRAWN)
                    or (request.prompt is Prompt.HIDDEN)
                ), "a free request was given up"
                if order.choice is None:
                    continue
            assert self.presses, "nobody pressed"
            surface, at, name, read, seconds, other_fingers = self.presses.pop()
            assert (outcome.surface, outcome.source) == (surface, self.sources[name])
            if isinstance(order, Stop):
                assert at == STOP
                continue
            assert order.id == read, "not the request that was shown"
            verdicts = {APPROVE: "approve", REJECT: "reject"}.get(at) or {5: "approve", 7: "reject"}.get(at.x)
            assert order.choice == (request.options[at.x - 4] if request.question else verdicts)
            assert seconds >= 0.8 or not request.command or order.choice == "reject", "a tap for a hold"
            assert not other_fingers or order.choice == "reject", "more than one finger"

    @invariant()
    def lit_means_live(self):
        for surface, since in self.present.items():
            lights = [(at, self.table.light(at, surface)) for at in ACTIONS]
            assert all((light.colour is not Colour.OFF) == bool(light.target) for _, light in lights)
            lit = [(at, light.target) for at, light in lights if light.target]
            for at, target in lit:
                name = next(
                    row.conversation.session for row in self.table.board.rows if row.serial == target.row
                )
                quiet_since = max(since, self.last_ending.get(name, 0) if target.action in ANSWERS else 0)
                assert self.table.now >= quiet_since + GUARD - EPSILON or (
                    at != STOP and self._is_new(name, since)
                )
            for at, target in lit[self.checked % len(lit) :][:1] if lit else []:
                trial = deepcopy(self.table)
                trial.effects = []
                trial.tap(at, surface, 0.81 if target.action is Action.HOLD_TO_APPROVE else 0.031)
                # A control goes dark only once another has been down for longer than a tap.
                fingers = [self._kept_down(surface, at, at_least) for at_least in (0, KEPT_DOWN)]
                assert trial.orders or (fingers[0] and not fingers[1]), "lit, but inert"

    def _is_new(self, name, since):
        """The guard is the row's, and an agent that has ended may have come back in another."""
        row = self.table.board.rows.find(agent(name))
        return self.table.now >= since + GUARD - EPSILON and row.guarded_until == 0

    @invariant()
    def nothing_blocks_past_its_time_or_its_grace(self):
        for _, request, since in self.open.values():
            if request.timeout:
                grace = 3 if request.prompt is Prompt.HIDDEN else 30
                assert self.present or since <= self.left_at >= self.table.now - grace - EPSILON
                assert self.table.now <= since + request.timeout + EPSILON


def explore(examples):
    run_state_machine_as_test(
        Desk, settings=settings(max_examples=examples, stateful_step_count=50, phases=[Phase.generate])
    )


def test_the_promises_hold():
    explore(60)


def _no_guard(monkeypatch):
    monkeypatch.setattr(presses, "GUARD", 0)


def _a_press_takes_the_current_target(monkeypatch):
    press = presses.Panel.press
    monkeypatch.setattr(
        presses.Panel,
        "press",
        lambda self, at, _, now: press(self, at, self.frame.get(at, presses.DARK).target, now),
    )


def _the_newest_request_is_answered(monkeypatch):
    monkeypatch.setattr(
        Row,
        "offered",
        property(lambda row: row.queue[-1] if row.queue and row.queue[-1].answerable else None),
    )


def _a_release_is_timed_by_its_delivery(monkeypatch):
    apply = board.Board.apply

    def restamped(self, event, now):
        return apply(self, replace(event, at=now) if isinstance(event, Up) else event, now)

    monkeypatch.setattr(board.Board, "apply", restamped)


def _a_second_contact_continues_the_first(monkeypatch):
    press = presses.Panel.press

    def unless_repeated(self, control, target, at):
        if not (self._contact and self._contact.control == control):
            return press(self, control, target, at)
        return None

    monkeypatch.setattr(presses.Panel, "press", unless_repeated)


def _approve_stays_lit_beside_a_finger(monkeypatch):
    monkeypatch.setattr(presses, "KEPT_DOWN", 60)


@pytest.mark.parametrize(
    "sabotage",
    [
        _no_guard,
        _a_press_takes_the_current_target,
        _the_newest_request_is_answered,
        _a_release_is_timed_by_its_delivery,
        _a_second_contact_continues_the_first,
        _approve_stays_lit_beside_a_finger,
    ],
)
def test_the_machine_catches_a_broken_board(monkeypatch, sabotage):
    sabotage(monkeypatch)
    with pytest.raises((AssertionError, ExceptionGroup)):
        explore(600)  # it stops at the first failure
