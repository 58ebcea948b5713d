"""The status bar and the message line, as a real tmux draws them."""

import re

import pytest

from tests.rig.system import NOTIFIER
from tests.rig.tmux import Terminal
from tests.rig.viewer import viewer_of
from tests.rig.virtual_desk import on_a_real_desk, virtual_desk
from tests.rig.waiting import until

desk = virtual_desk


@pytest.mark.parametrize(("form", "drawn"), [("--tmux", "1xC#Samples"), ("--line", "S1 C#Samples error")])
@on_a_real_desk
def test_a_label_in_the_bar_stays_text(desk, daemon, form, drawn):
    desk.run("report", "error", "--id", "C#Samples")
    desk.run("report", "error", "--id", "#(touch x)")
    terminal = Terminal(desk, "cat")
    terminal.tmux("set", "-t", terminal.name, "status-right-length", "80")
    terminal.tmux("set", "-t", terminal.name, "status-right", f"#(cuelight status {form})")
    viewer = viewer_of(desk, terminal)
    viewer.shows(drawn)
    assert "#(touch x)" in viewer.screen()
    assert desk.run("status", "--line").stdout == "S1 C#Samples error | S2 #(touch x) error\n"


def test_the_bar_stays_short_and_says_when_there_is_no_daemon(desk):
    assert desk.run("status", "--tmux").stdout == "no daemon\n"
    desk.daemon()
    for number in range(8):
        desk.run("report", "waiting_for_approval", "--id", f"a-rather-long-name-of-agent-{number}")
    desk.run("report", "running", "--id", "busy")
    line = re.sub(r"#\[.*?]", "", desk.run("status", "--tmux").stdout)
    assert line.split() == ["1!0", "2!1", "3!2", "4!3", "5!4", "6!5", "+2", "1", "run"]


def test_the_bar_has_the_order_of_next_and_leaves_out_what_has_been_seen(desk, pad):
    rows = {"feat/perf": "success", "feat/cart": "success", "nightly": "error", "docs": "waiting_for_reply"}
    for name, state in (rows | {"api": "waiting_for_approval", "old": "error"}).items():
        desk.run("report", state, "--id", name)
        desk.wait(3)

    def bar():
        return re.sub(r"#\[.*?]", "", desk.run("status", "--tmux").stdout).split()

    assert bar() == ["5!api", "4?docs", "3xnight…", "6xold", "1*perf", "2*cart"]
    pad.tap((0, 3))
    pad.tap((0, 6))
    assert bar() == ["5!api", "4?docs", "1*feat/perf", "2*feat/cart"]
    assert desk.run("status", "--line").stdout.endswith("S2 feat/cart done, unread | 2 error\n")


def test_the_status_of_a_finished_row_stays_the_same_as_time_passes(desk, daemon):
    desk.run("report", "success", "--id", "docs")
    desk.wait(3)
    before = desk.status()
    desk.wait(100)
    assert before["sessions"][0]["needs_since"] and desk.status() == before


@pytest.mark.slow
@on_a_real_desk
def test_selecting_a_row_says_its_name_and_request_until_any_request_changes(desk, pad):
    command = "echo C#S #[bold] #(touch x) 100%d;"
    script = f"read go; cuelight ask --label api -- '{command}'"
    terminal = Terminal(desk, "cuelight", "run", "--", "sh", "-c", script)
    viewer = viewer_of(desk, terminal)
    desk.row(state="running")
    terminal.keys("Enter")
    pad.lit((5, 2))
    pad.select(2)
    viewer.shows("S2 api: echo C#S # [bold] #(touch x) 100%d;")
    desk.request("codex", "ls")
    until(lambda: terminal.tmux("show-messages").count("display-message -c") == 2)
    viewer.hides("S2 api")


def test_a_desktop_notice_needs_its_setting(desk, pad):
    desk.script(NOTIFIER, f'shift $(($# - 2)); echo "$1|$2" >> {desk.home}/notices')
    for session in "first", "second":
        desk.request("codex", "/bin/bash -lc 'make it'", session)
        desk.row(name=session, state="waiting_for_approval")
    pad.select(1)
    desk.change_settings("notifications.selection_on_desktop = true")
    pad.select(2)
    assert (desk.home / "notices").read_text() == "Cuelight S2 second|make it\n"
