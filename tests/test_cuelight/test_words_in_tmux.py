"""What tmux is asked and told, on virtual time. A script stands in for it, and keeps each call."""

import os

import pytest

from scenes.events import Attached
from scenes.frame import NEXT, Action, Target
from scenes.touches import Pressed
from tests.rig.messages import first, send
from tests.rig.virtual_desk import virtual_desk
from tests.test_cuelight.test_turns import LONG_SECRETS

desk = virtual_desk


class Tmux:
    """One client, whose terminal is a file."""

    def __init__(self, desk):
        self._desk, self._calls, self._client = desk, desk.home / "calls", desk.home / "client"
        self._calls.touch()
        desk.script("tmux", f'echo "$*" >> {self._calls}; [ "$3" != list-clients ] || cat {desk.home}/listed')
        self.key("%9")

    def key(self, pane, modes=0, focus=1):
        now = self._desk.machine.wall_time()
        listed = f"0 {self._client} {int(now)} 80 $0 {pane} /dev/tty{pane} {modes} {focus} {pane} \n"
        (self._desk.home / "listed").write_text(listed)
        self._client.touch()
        os.utime(self._client, (now, now))

    def calls(self):
        return self._calls.read_text().splitlines()

    def message(self):
        self._desk.wait(0.1)
        return [call for call in self.calls() if "display-message" in call][-1].partition(" -- ")[2].strip()

    def agent(self, name, pane, *news):
        terminal = {"tmux_socket": "/tmux", "tmux_pane": pane, "tty": f"/dev/tty{pane}"}
        hello = {
            "kind": "script",
            "id": name,
            "pid": self._desk.machine.start(name).pid,
            "terminal": terminal,
        }
        link = self._desk.enter_context(self._desk.connect(type="lease", **hello))
        send(link, {"type": "describe", "label": name}, report("running"), *news)
        return link


def report(state, **fields):
    return {"type": "report", "state": state} | fields


@pytest.fixture
def tmux(desk, daemon):
    return Tmux(desk)


def is_seen_after(desk, seconds):
    desk.wait(seconds)
    return not desk.row(name="api")["needs"]


@pytest.mark.parametrize("state", ["success", "error"])
def test_a_pane_in_front_at_lunch_is_seen_only_after_a_key_and_costs_little(desk, tmux, state):
    link = tmux.agent("api", "%1")
    tmux.key("%1")
    desk.wait(30)
    assert tmux.calls() == []
    send(link, report(state))
    assert not is_seen_after(desk, 200) and len(tmux.calls()) <= 11
    tmux.key("%1")
    assert not is_seen_after(desk, 1.9)
    assert is_seen_after(desk, 1.7)
    calls = tmux.calls()
    tmux.key("%1")
    desk.wait(60)
    assert tmux.calls() == calls


@pytest.mark.parametrize("place", [{"pane": "%2"}, {"pane": "%1", "modes": 1}, {"pane": "%1", "focus": 0}])
def test_a_glance_or_a_covered_pane_is_not_enough(desk, tmux, place):
    tmux.agent("api", "%1", report("success"))
    for _ in range(2):
        tmux.key("%1")
        desk.wait(1.5)
        tmux.key(**place)
        assert not is_seen_after(desk, 4)


def test_a_pane_that_may_show_another_row_says_nothing_of_this_one(desk, tmux):
    tmux.agent("api", "%1", report("success"))
    other = tmux.agent("other", "%1")
    tmux.key("%1")
    assert not is_seen_after(desk, 4)
    send(other, type="hidden", is_hidden=True)
    assert is_seen_after(desk, 4)


def test_a_result_that_is_marked_unread_waits_until_its_user_comes_back(desk, tmux):
    tmux.agent("api", "%1", report("success"))
    tmux.key("%1")
    assert is_seen_after(desk, 4)
    hub = desk._daemon.hub
    (row,) = hub.board.rows
    for event in (
        Attached("web", True),
        Pressed("web", Target(Action.MARK_UNREAD, row.serial, row.turn.serial)),
    ):
        desk.loop.call_soon(hub.apply, event)
    for pane, is_seen in ("%1", False), ("%1", False), ("%2", False), ("%1", True):
        tmux.key(pane)
        assert is_seen_after(desk, 4) == is_seen


def test_a_long_question_leaves_room_for_each_option(tmux, pad):
    request = {"id": "1", "summary": "Which? " * 30, "question": True, "options": ["Red", "Green", "Blue"]}
    tmux.agent("api", "%1", {"type": "ask", "request": request})
    pad.select(1)
    assert tmux.message().startswith("S1 api: Which?") and len(tmux.message()) <= 80
    assert tmux.message().endswith("  5:Red  6:Green  7:Blue")


def test_next_says_what_ran_unasked_and_names_the_cues_with_their_mode(desk, tmux, pad):
    risky = {"type": "ran", "command": "TOKEN=hunter2hunter2 rm -r x"}
    link = tmux.agent("api", "%1", risky, {"type": "mode", "name": "plan"}, report("success", cue="1"))
    desk.wait(3)
    pad.tap(NEXT, 0.05)
    assert "hunter2" not in tmux.message() and "ran unasked: TOKEN=" in tmux.message()
    assert tmux.message().endswith("rm -r x  5:Continue  plan mode")
    desk.wait(1)
    pad.tap((4, 1), 0.1)
    send(link, type="receipt", receipt=first(link, "cue")["receipt"], delivered=False, reason="it is busy")
    assert tmux.message().startswith("S1 api: not sent: it is busy")


@pytest.mark.parametrize("secret", LONG_SECRETS)
def test_tmux_gets_no_end_of_a_secret_whose_start_was_cut_off(tmux, pad, secret):
    tmux.agent("api", "%1", report("success", message=f"Done.\n\nUse {secret}"))
    pad.select(1)
    assert tmux.message().startswith("S1 api: Use ") and "hunter" not in tmux.message()
