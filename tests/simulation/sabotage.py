"""Faults to put into Cuelight on purpose, each with the promise that it breaks and what the checker says.

The first four are faults that Cuelight has had.
"""

from contextlib import contextmanager
from math import inf
from unittest.mock import patch

import msgspec
from msgspec.structs import replace

from cuelight.daemon.clients.server import Server
from cuelight.launch.lease import Lease
from hooks.claude.dialogs.requests import ALLOW
from hooks.requests.timeouts import Timeouts
from hooks.sessions.hook_decoder import HookDecoder
from hooks.sessions.session import Session
from scenes.board import Board
from scenes.events import Said, Slept, Tick
from scenes.frame import Target
from scenes.grid import presses
from scenes.grid.presses import Panel
from scenes.messages import Answer, Ask, End, Report
from scenes.model import Ending, State
from scenes.needs import Round
from scenes.rows import Row
from scenes.touches import Down, Pressed, Up
from surface.midi.driver import driver
from surface.midi.driver.painter import Painter
from tests.simulation.episode import Mix
from tests.simulation.hook_agents import CodexHooks, PlainClaude
from tests.simulation.lease_agents import Copilot
from tests.simulation.surfaces import Grid, Screen


def _around(owner, name, wrapper):
    """`wrapper` gets the real function, and then its arguments."""
    real = getattr(owner, name)
    return patch.object(owner, name, lambda *arguments, **options: wrapper(real, *arguments, **options))


def _board_hears(change):
    return _around(Board, "apply", lambda apply, self, event, now: apply(self, change(event, now), now))


def a_lost_release_makes_the_next_tap_a_hold():
    def press(real, self, control, target, at):
        goes_on = self._contact and self._contact.control == control
        return None if goes_on else real(self, control, target, at)

    return _around(Panel, "press", press)


def presses_are_timed_by_when_the_daemon_gets_to_them():
    def retime(event, now):
        begins_hold = isinstance(event, Down) and event.target and event.target.action == "hold"
        return replace(event, at=now) if begins_hold or isinstance(event, Up) else event

    return _board_hears(retime)


def a_free_request_expires():
    def timed(real, self, *arguments, **options):
        return replace(real(self, *arguments, **options), timeout=self.usual)

    return _around(Timeouts, "timed", timed)


def a_free_request_goes_with_the_last_surface():
    def timed(real, self, *arguments, **options):
        request = real(self, *arguments, **options)
        return replace(request, timeout=86_400, free=False) if request.free else request

    return _around(Timeouts, "timed", timed)


def a_lease_does_not_ask_the_next_daemon():
    def connect(real, self):
        self._latest.asks.clear()
        return real(self)

    return _around(Lease, "_connect", connect)


def sleep_counts_against_a_request():
    return _board_hears(lambda event, now: Tick() if isinstance(event, Slept) else event)


def there_is_no_guard():
    return patch.object(presses, "GUARD", 0)


def a_palm_approves():
    return _around(
        Panel, "press", lambda real, self, *touch: real(self, *touch) or self.settle(touch[-1] + 1)
    )


def a_pad_that_another_program_has_painted_approves():
    return _both(patch.object(driver, "FRESH", inf), patch.object(Painter, "resend", lambda self: None))


def approve_adds_a_lasting_rule():
    return patch.dict(ALLOW, updatedPermissions=[{"type": "addRules"}])


def a_lit_approve_does_nothing():
    return patch.object(Panel, "settle", lambda self, at: None)


def an_answered_request_stays_lit():
    def settle(self, request_id, to_keyboard=False):
        self.requests.pop(request_id, None)

    return patch.object(Session, "_settle", settle)


def a_timeout_approves():
    def obey(real, self, order):
        has_expired = isinstance(order, Answer) and order.ending is Ending.EXPIRED
        real(self, replace(order, ending=Ending.CHOSEN, index=0) if has_expired else order)

    return _around(HookDecoder, "obey", obey)


def a_blocking_request_has_no_deadline():
    def unbounded(event, now):
        if isinstance(event, Said) and isinstance(event.news, Ask) and event.news.request.blocks:
            return Said(event.agent, Ask(replace(event.news.request, timeout=86_400)), event.source)
        return event

    return _board_hears(unbounded)


def the_end_of_a_turn_is_not_shown():
    def deafen(event, now):
        is_an_end = (
            isinstance(event, Said) and isinstance(event.news, Report) and event.news.state == "success"
        )
        return Said(event.agent, Report(State.RUNNING), event.source) if is_an_end else event

    return _board_hears(deafen)


def a_dead_agent_loses_its_row():
    def forget(event, now):
        is_an_end = isinstance(event, Said) and isinstance(event.news, End)
        return Said(event.agent, End(), event.source) if is_an_end else event

    return _board_hears(forget)


def the_socket_takes_a_press():
    def opened(real, self, connection, line):
        if b'"pressed"' in line:
            self._hub.apply(msgspec.json.decode(line, type=Pressed))
        else:
            real(self, connection, line)

    return _around(Server, "_opened", opened)


def a_palm_cues():
    needing = tuple(each for each in presses._NEED_ONE_FINGER if each != "cue")
    return patch.object(presses, "_NEED_ONE_FINGER", needing)


def a_cue_stays_lit_in_the_next_turn():
    def keep_cue(event, now):
        is_a_start = isinstance(event, Said) and isinstance(event.news, Report) and event.news.stop
        return replace(event, news=replace(event.news, cue="stale")) if is_a_start else event

    def every_offer(row):
        return [Target(action, row.serial, serial) for action, serial in row.offers]

    return _both(_board_hears(keep_cue), patch.object(Row, "open_offers", every_offer))


def next_takes_results_first():
    def visit(real, self, needs, now):
        return real(self, {row: need._replace(urgency=-need.urgency) for row, need in needs.items()}, now)

    return _around(Round, "visit", visit)


def a_result_is_read_by_itself():
    return patch.object(Row, "is_unseen", False)


@contextmanager
def _both(first, second):
    with first, second:
        yield


def _at_a_grid(*habits, risky=0.0):
    return Mix([(Grid,)], {Copilot: 1}, risky, ("settings_reload",), habits)


def _at_a_screen(agent, fault="settings_reload"):
    return Mix([(Screen,)], {agent: 1}, faults=(fault,))


def _with_nobody_pressing(agent, fault="settings_reload"):
    return Mix([(Grid, Screen)], {agent: 1}, faults=(fault,), is_attended=False)


# The usual mix catches each too, but can take a hundred episodes over it.
BREAKS = {
    a_lost_release_makes_the_next_tap_a_hold: (
        1,
        "where it needs a hold",
        _at_a_grid("lose_release", risky=1),
    ),
    presses_are_timed_by_when_the_daemon_gets_to_them: (
        1,
        "where it needs a hold",
        _at_a_grid("stall", risky=1),
    ),
    a_free_request_expires: (6, "which is still open", _with_nobody_pressing(PlainClaude)),
    a_free_request_goes_with_the_last_surface: (
        6,
        "which is still open",
        _at_a_screen(PlainClaude, "every_surface_goes"),
    ),
    there_is_no_guard: (1, "on its way to", _at_a_grid("cleanly")),
    a_palm_approves: (1, "a palm", _at_a_grid("palm")),
    a_pad_that_another_program_has_painted_approves: (1, "which nobody pressed", _at_a_grid("play_a_clip")),
    a_palm_cues: (1, "a cue from a palm", _at_a_grid("palm")),
    a_cue_stays_lit_in_the_next_turn: (2, "who is in a turn", _with_nobody_pressing(Copilot)),
    next_takes_results_first: (6, "passes over", _at_a_grid("cleanly")),
    a_result_is_read_by_itself: (6, "nobody has seen", _with_nobody_pressing(Copilot)),
    approve_adds_a_lasting_rule: (1, "addRules", _at_a_screen(PlainClaude)),
    a_lit_approve_does_nothing: (2, "did nothing", _at_a_grid("cleanly")),
    an_answered_request_stays_lit: (2, "who does not ask it", _with_nobody_pressing(Copilot)),
    a_timeout_approves: (3, "which nobody pressed", _with_nobody_pressing(CodexHooks)),
    a_blocking_request_has_no_deadline: (3, "still hangs", _with_nobody_pressing(CodexHooks)),
    the_end_of_a_turn_is_not_shown: (4, "as running, but it is at rest", _at_a_screen(Copilot)),
    the_socket_takes_a_press: (
        5,
        "which nobody pressed",
        _with_nobody_pressing(Copilot, "agent_answers_itself"),
    ),
    a_lease_does_not_ask_the_next_daemon: (
        6,
        "which is still open",
        _with_nobody_pressing(Copilot, "daemon_restarts"),
    ),
    a_dead_agent_loses_its_row: (6, "", _with_nobody_pressing(Copilot, "agent_is_killed")),
    sleep_counts_against_a_request: (6, "for no reason", _with_nobody_pressing(CodexHooks, "machine_sleeps")),
}
