"""Next, its key, and seeing a result in its pane, with a real tmux."""

import json
import shlex
import sys

import pytest

from scenes.frame import NEXT
from tests.rig.tmux import Terminal
from tests.rig.viewer import viewer_of
from tests.rig.waiting import until

# It reports each line that is typed, as a launcher in its pane would.
AGENT = """
import json, os, socket, sys
from cuelight.protocol import greeting
link = socket.socket(socket.AF_UNIX)
link.connect(sys.argv[1])
hello = {"type": "lease", "kind": "script", "id": sys.argv[2], "terminal": greeting.own_terminal(())}
link.sendall(greeting.line(hello | greeting.origin()))
link.sendall(greeting.line({"type": "describe", "label": sys.argv[2]}))
print("here is", sys.argv[2])
for line in sys.stdin:
    link.sendall(line.encode())
"""


class Office:
    """A user in a pane of their own, and agents in other panes, windows and sessions."""

    def __init__(self, desk):
        self.desk, self.own, self.panes = desk, Terminal(desk, "cat"), {}
        self.tmux, self.home = self.own.tmux, self.own.ask("pane_id")
        self.viewer = viewer_of(desk, self.own)

    def start(self, name, *where):
        command = shlex.join([sys.executable, "-c", AGENT, str(self.desk.socket), name])
        self.panes[name] = self.tmux(*where, "-d", "-P", "-F", "#{pane_id}", command).strip()
        self.desk.row(name=name)

    def report(self, name, state):
        self.say(name, type="report", state=state)
        until(lambda: self.needs(name))

    def say(self, name, **message):
        self.tmux("send-keys", "-t", self.panes[name], json.dumps(message), "Enter")

    def needs(self, name):
        return self.desk.row(name=name)["needs"]

    def in_front(self):
        return self.tmux("list-clients", "-F", "#{pane_id}").strip()

    def lands_in(self, pane):
        until(lambda: self.in_front() == pane, explain=lambda: (self.in_front(), self.panes))


@pytest.fixture
def office(desk, daemon):
    office = Office(desk)
    office.start("beside", "split-window", "-t", office.home)
    office.start("behind", "new-window", "-t", f"{office.own.name}:")
    office.start("afar", "new-session")
    return office


@pytest.mark.slow
def test_quick_taps_land_in_order_and_the_last_returns(office, pad):
    for name, state in ("beside", "success"), ("afar", "error"), ("behind", "success"):
        office.report(name, state)
    pad.lit(NEXT)
    for _ in range(4):
        pad.tap(NEXT, 0.02)

    def switches():
        lines = reversed(office.tmux("show-messages").splitlines())
        return [line.rpartition(".")[2].strip("\"'") for line in lines if "command: switch-client" in line]

    wanted = [*(office.panes[name] for name in ("afar", "beside", "behind")), office.home]
    until(lambda: switches() == wanted, explain=switches)
    office.lands_in(office.home)
    pad.dark(NEXT)


@pytest.mark.slow
def test_a_key_goes_round_in_silence_but_not_from_below_an_agent(desk, office):
    office.tmux("bind", "N", "run-shell", "-b", "cuelight next")
    office.report("afar", "error")
    for variables in {"CUELIGHT_LEASE": "x"}, {"CUELIGHT_HOST": "far"}:
        refused = desk.type("next", env=variables)
        assert (refused.returncode, refused.stdout) == (1, "") and "only a " in refused.stderr
    assert office.needs("afar") and office.in_front() == office.home
    office.viewer.keys("C-b", "N")
    office.lands_in(office.panes["afar"])
    office.viewer.shows("here is afar")
    assert not office.needs("afar") and not any(row["selected"] for row in desk.rows())
    office.viewer.keys("C-b", "N")
    office.lands_in(office.home)
    desk.run("quit")
    office.viewer.keys("C-b", "N")
    office.viewer.shows("cuelight: no daemon")
    assert "1" not in office.tmux("list-panes", "-a", "-F", "#{pane_in_mode}")


@pytest.mark.slow
def test_a_result_is_seen_only_in_the_active_pane_and_only_for_the_conversation_there(office):
    office.say("behind", type="hidden", is_hidden=True)
    for name in office.panes:
        office.report(name, "success")
    office.tmux("select-window", "-t", office.panes["behind"])
    other = Terminal(
        office.desk, "env", "-u", "TMUX", *office.own.server, "attach", "-t", office.panes["afar"]
    )

    def keeps_typing():
        office.viewer.keys("C-u")
        other.keys("C-u")
        return not office.needs("afar")

    until(keeps_typing, poll=0.3)
    assert office.needs("beside") and office.needs("behind")
    office.say("behind", type="hidden", is_hidden=False)
    until(lambda: keeps_typing() and not office.needs("behind"), poll=0.3)
    assert office.needs("beside")
