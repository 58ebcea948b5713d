"""What "Eight agents in tmux" gives to paste, in a real tmux with a client attached."""

import re

import pytest

from tests.rig.desk import ROOT
from tests.rig.waiting import program, until, within
from tests.test_cuelight.test_next_in_tmux import Office

pytestmark = pytest.mark.slow


def block(language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs/tmux.md").read_text(), re.DOTALL)[1]


@pytest.fixture
def office(desk, daemon):
    program("less")
    desk.env["LESS"] = "-FRX"  # This common setting would close the popup on a short result.
    office = Office(desk)
    (desk.home / ".tmux.conf").write_text(block("tmux"))
    office.tmux("source-file", str(desk.home / ".tmux.conf"))
    return office


def test_the_bar_the_key_and_the_popup(office):
    viewer = office.viewer
    for name in "api", "cart", "perf":
        office.start(name, "new-window", "-t", f"{office.own.name}:")
    office.say("api", type="report", state="running")
    office.say("perf", type="report", state="success", message="The index was missing.\n\nIt is quick now.")
    office.say("cart", type="ask", request={"id": "1", "summary": "npm test"})
    viewer.shows("2!cart  3*perf  1 run")

    viewer.keys("C-b", "R")
    viewer.shows("Read which row?")
    viewer.keys("3", "Enter")
    viewer.shows("The index was missing.")  # The list of rows has only the last paragraph.
    viewer.shows("2!cart  1 run")  # So `show` has ended, and the result counts as seen.
    assert not within(1, lambda: "The index was missing." not in viewer.screen())
    viewer.keys("q")
    viewer.hides("The index was missing.")
    viewer.keys("C-b", "R")
    viewer.shows("Read which row?")
    viewer.keys("Enter")
    viewer.shows("cart · waiting for approval")
    viewer.keys("q")
    viewer.hides("npm test")
    assert office.in_front() == office.home

    viewer.keys("C-b", "N")
    office.lands_in(office.panes["cart"])
    office.say("cart", type="withdraw", id="1")
    until(lambda: not office.needs("cart"))
    viewer.keys("C-b", "N")
    office.lands_in(office.home)


def test_the_loop_gives_eight_agents_a_window_and_a_row_each(desk, office):
    names = re.search("for each in (.*);", block("sh"))[1].split()
    for name in names:
        (desk.home / "work" / name).mkdir(parents=True)
    desk.script("claude", "exec cat")
    office.tmux("split-window", "-t", office.home, "sh", "-c", block("sh") + "cat")
    until(lambda: sorted(row["name"] for row in desk.rows()) == sorted(names), explain=desk.rows)
    assert len(names) == 8
    assert office.tmux("list-windows", "-t", office.own.name, "-F", "#W").split()[1:] == names
