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
    for number in range(6):
        desk.run("report", "waiting_for_approval", "--id", f"a-rather-long-name-of-agent-{number}")
    desk.run("report", "running", "--id", "busy")
    line = re.sub(r"#\[.*?]", "", desk.run("status", "--tmux").stdout)
    assert line.split() == ["1!a-…-0", "2!a-…-1", "3!a-…-2", "4!a-…-3", "+2", "1", "run"]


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
