"""Progress from scripts, by command and by socket."""

import json

import pytest

from scenes.frame import STOP
from tests.rig.messages import send
from tests.rig.virtual_desk import on_a_real_desk, virtual_desk
from tests.rig.waiting import until

desk = virtual_desk


def test_a_scripts_own_row(desk, pad):
    assert desk.run("report", "--id", "backup", "--progress", "2/5", "--step", "Copying").returncode == 0
    desk.row(name="backup", state="running", progress={"done": 2, "total": 5, "step": "Copying"})
    assert pad.lit((4, 1)) == ("blue", "dim", "steady") and not pad.led((5, 1))
    desk.run("report", "--id", "backup", "--label", "photos", "--step", "Checking")
    desk.row(name="photos")
    assert "2/5 Checking" in desk.run("status").stdout
    desk.run("report", "success", "--id", "backup", "--progress", "5/5")
    desk.row(unread=True, progress={"done": 5, "total": 5, "step": None})
    desk.run("report", "running", "--id", "backup")
    desk.row(state="running", progress=None)


@pytest.mark.parametrize("variables", [{}, {"CUELIGHT_HOST": "box"}])
def test_below_run_it_fills_that_row_and_stop_stays(desk, pad, variables):
    script = "read go; cuelight report --progress 3/4 --step Linking; cat"
    task = desk.spawn("cuelight", "run", "--", "sh", "-c", script, env=variables)
    pad.select(1)
    pad.lit(STOP)
    print("go", file=task.stdin, flush=True)
    pad.lit((6, 1))
    assert len(desk.rows()) == 1
    pad.press(STOP)
    assert task.wait() != 0


def test_an_inherited_variable_reaches_no_row_and_fails_no_script(desk, daemon):
    desk.spawn("cuelight", "run", "--", "cat")
    lease = desk.row(state="running")["id"]
    done = desk.run("report", "--progress", "1/2", env={"CUELIGHT_LEASE": lease})
    assert (done.returncode, desk.rows()[0]["progress"]) == (0, None) and "not shown" in done.stderr


@pytest.mark.parametrize(
    ("count", "reason"),
    [
        ("-1/5", "negative"),
        ("6/5", "more than total"),
        ("1/99999999999999999999", "at most 1,000,000"),
        ("two/5", "whole numbers"),
        ("0.5", "whole numbers"),
    ],
)
def test_bad_progress_is_refused_with_the_reason(desk, daemon, count, reason):
    done = desk.run("report", "running", "--id", "x", f"--progress={count}")
    assert (done.returncode, desk.rows()) == (2, []) and reason in done.stderr


@pytest.mark.parametrize("arguments", [[], ["running"], ["--id", "x"], ["error", "--progress", "1/2"]])
def test_a_report_that_says_too_little_is_a_usage_error(desk, daemon, arguments):
    assert desk.run("report", *arguments).returncode == 2


@pytest.mark.parametrize("done", [-1, 10**30, 0.5, "two", None, True])
def test_on_the_socket_bad_progress_gets_an_error_and_a_lease_keeps_its_stop(desk, pad, done):
    with desk.connect(type="progress", id="x", done=done, total=4) as link:
        assert json.loads(link.readline())["type"] == "error"
    with desk.connect(type="lease", kind="script", id="deploy") as link:
        send(link, type="report", state="running", stop="turn")
        send(link, type="progress", done=done, total=4)
        assert (
            "bad progress"
            in next(each for each in map(json.loads, link) if each["type"] == "error")["message"]
        )
        send(link, type="progress", done=1, total=4)
        pad.lit((4, 1))
        pad.stop(1)
        assert any(each["type"] == "stop" for each in map(json.loads, link))


def test_a_guest_cannot_ask_for_an_approval_or_set_the_state(desk, pad):
    desk.spawn("cuelight", "run", "--", "cat", env={"CUELIGHT_HOST": "box"})
    lease = desk.row(state="running")["id"]
    with desk.connect(type="lease", kind="script", id="guest", host="box", within=lease) as link:
        send(link, type="report", state="error")
        send(link, type="ask", request={"id": "1", "summary": "Which?", "question": True, "options": ["A"]})
        desk.row(id=lease, asking="Which?")
        send(link, type="ask", request={"id": "2", "summary": "ls"})
        assert any(each["type"] == "error" for each in map(json.loads, link))
    until(lambda: [(row["state"], row["requests"]) for row in desk.rows()] == [("running", [])])


def test_a_guest_that_was_there_first_is_sent_away_to_join_its_launcher(desk, daemon):
    with desk.connect(type="lease", kind="script", id="guest", within="late") as guest:
        desk.row(id="guest")
        with desk.connect(type="lease", kind="script", id="late"):
            guest.read()
            until(lambda: [row["id"] for row in desk.rows()] == ["late"])


@on_a_real_desk
def test_a_script_that_is_run_by_itself_does_not_fail_for_its_progress(desk):
    done = desk.run("report", "--progress", "1/2")
    assert (done.returncode, desk.status()) == (0, None) and "not shown" in done.stderr
