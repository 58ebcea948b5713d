"""Which row the real Claude Code gets when it moves to the background, or is started by something else."""

import hashlib
import os
import re
import shutil
from subprocess import DEVNULL

import pytest

from tests.rig.agents import CLAUDE, add_claude
from tests.rig.claude import DIALOG, MANUAL
from tests.rig.steps import files, offered
from tests.rig.tmux import Terminal
from tests.rig.waiting import until

MOVED = "moved to the background"
HERE_AND_ELSEWHERE = pytest.mark.parametrize("host", ["", "far"])


@pytest.fixture(autouse=True)
def model(desk):
    # The background service keeps its sockets outside the home, in a folder named after the config folder.
    name = hashlib.sha256(bytes(desk.home / ".claude")).hexdigest()[:8]
    desk.callback(shutil.rmtree, f"/tmp/cc-daemon-{os.getuid()}/{name}", ignore_errors=True)
    return add_claude(desk)


def start(desk, label, host=""):
    variables = [f"CUELIGHT_HOST={host}", f"CUELIGHT_SOCKET={desk.socket}"]
    terminal = Terminal(desk, "env", *variables, "cuelight", "claude", "--label", label, "--", *MANUAL)
    until(lambda: "-" in desk.row(label=label)["id"], explain=terminal.screen)
    terminal.shows("❯")  # noqa: RUF001
    return terminal


def list_jobs(terminal):
    # Left works only in an empty box, and Esc can put a prompt back there some time after the turn's end.
    terminal.insist(("C-u", "Left"), lambda: MOVED in terminal.screen())


def move_to_background(terminal):
    list_jobs(terminal)
    terminal.insist("Enter", lambda: "manual mode on" in terminal.screen())


def next_conversation(desk, before):
    """In between, the row may have its launcher's id, which has no hyphen."""
    return until(lambda: (now := desk.row()["id"]) != before and "-" in now and now, explain=desk.rows)


def start_job(desk, label, prompt):
    started = desk.run("claude", "--label", label, "--", *MANUAL, "--bg", prompt)
    return re.search(r"claude attach (\w+)", started.stdout)[1]


def board(desk):
    return [(row["label"], row["state"], row["asking"]) for row in desk.rows()]


def shows(desk, *rows):
    until(lambda: board(desk) == list(rows), explain=lambda: board(desk))


@HERE_AND_ELSEWHERE
def test_conversations_moved_to_the_background_keep_their_terminals_rows(desk, pad, host):
    a, b = start(desk, "a", host), start(desk, "b", host)
    move_to_background(a)
    move_to_background(b)
    b.submit("mock:bash touch b")
    desk.row(asking="touch b")
    a.submit("mock:bash touch a")
    a.shows(DIALOG)
    shows(desk, ("a", "waiting_for_approval", "touch a"), ("b", "waiting_for_approval", "touch b"))
    at_host = f"@{host}" if host else ""
    a.titled(f"[S1 CYAN] a{at_host} — touch a")
    b.titled(f"[S2 MAGENTA] b{at_host} — touch b")

    pad.approve(1)
    desk.row(label="a", unread=True)
    assert files(desk) == ["a"]
    b.insist("Escape", lambda: DIALOG not in b.screen())
    shows(desk, ("a", "idle", ""), ("b", "cancelled", ""))


def test_each_background_job_has_its_own_row_until_it_ends(desk, pad):
    terminal = start(desk, "a")
    move_to_background(terminal)  # which starts the service, with this terminal's environment
    slow = start_job(desk, "slow", "mock:slow 300")
    desk.row(label=f"slow · {slow}", state="running")
    quick = start_job(desk, "quick", "mock:bash touch quick")
    pad.approve(desk.row(label=f"quick · {quick}", asking="touch quick")["scene"])
    desk.row(label=f"quick · {quick}", unread=True, state="idle")
    assert sorted(board(desk)) == [
        ("a", "idle", ""),
        (f"quick · {quick}", "idle", ""),
        (f"slow · {slow}", "running", ""),
    ]
    assert files(desk) == ["quick"]

    for job in slow, quick:
        desk.spawn("claude", "stop", job).communicate()
    shows(desk, ("a", "idle", ""))


@HERE_AND_ELSEWHERE
def test_a_task_from_the_list_of_jobs_asks_once_and_not_on_the_terminals_row(desk, pad, host):
    desk.run("install", "claude")
    terminal = start(desk, "a", host)
    list_jobs(terminal)
    terminal.titled("a")  # from here it can open any job, so the title names no row
    terminal.submit("mock:bash touch task")
    task = desk.row(asking="touch task")
    terminal.shows("approve Bash: touch task")
    shows(desk, ("a", "idle", ""), (f"a · {task['id'][:8]}", "waiting_for_approval", "touch task"))
    pad.approve(2)
    desk.row(id=task["id"], unread=True, state="idle")
    assert (files(desk), desk.row(label="a")["state"], len(desk.rows())) == (["task"], "idle", 2)


def test_a_moved_conversation_outlives_clear_the_daemon_and_its_terminal(desk, pad):
    terminal = start(desk, "a")
    first = desk.row()["id"]
    move_to_background(terminal)
    before = next_conversation(desk, first)  # Its id starts with that of the job.
    desk.run("quit")
    desk.daemon()
    desk.surface("launchpad-mini-mk3")
    desk.row(label="a", id=before)
    terminal.submit("/clear")
    next_conversation(desk, before)
    terminal.submit("mock:bash touch made")
    offered(desk, "touch made")

    terminal.close()
    until(lambda: not desk.running("--label", "cuelight"))
    shows(desk, ("a", "waiting_for_approval", "touch made"))
    pad.approve(1)
    desk.row(label="a", unread=True)
    assert files(desk) == ["made"]
    desk.spawn("claude", "stop", before[:8]).communicate()
    desk.no_rows()


def test_a_turn_that_moves_to_the_background_stays_running(desk, pad, model):
    terminal = start(desk, "a")
    terminal.submit("mock:slow 300")
    until(lambda: "slow" in model.inputs)
    before = desk.row(state="running")["id"]
    terminal.keys("Left")
    terminal.shows(MOVED)
    next_conversation(desk, before)
    shows(desk, ("a", "running", ""))
    terminal.insist("Enter", lambda: "esc to interrupt" in terminal.screen())
    assert board(desk) == [("a", "running", "")]
    terminal.keys("Escape")
    shows(desk, ("a", "cancelled", ""))

    terminal.keys("C-u")
    terminal.submit("hello")
    assert desk.row(unread=True, cues=["Continue"])["turn"]["prompt"].endswith("hello")
    list_jobs(terminal)
    desk.row(cues=[])  # It is out of sight.


def test_a_claude_that_claude_runs_has_its_own_row(desk, pad):
    desk.change_settings("headless_waits = true")
    desk.run("install", "claude")
    terminal = start(desk, "a")
    # It continues the same session, so not even its session id tells the two apart.
    inner = f"ANTHROPIC_API_KEY=dummy {CLAUDE} {' '.join(MANUAL)} --continue -p 'mock:bash touch inner'"
    desk.script("inner", inner)
    terminal.submit("mock:bash inner")
    pad.approve(1)
    shows(desk, ("a", "running", ""), ("project", "waiting_for_approval", "touch inner"))
    pad.approve(2)
    desk.row(label="a", unread=True)
    desk.row(label="project", unread=True, message="Done.")
    assert (files(desk), len(desk.rows())) == (["inner"], 2)


def test_a_claude_under_run_has_its_own_row(desk, pad):
    desk.change_settings("headless_waits = true")
    desk.run("install", "claude")
    desk.spawn(
        "cuelight",
        "run",
        "--label",
        "job",
        "--",
        "claude",
        *MANUAL,
        "-p",
        "mock:bash touch made",
        stdin=DEVNULL,
    )
    shows(desk, ("job", "running", ""), ("project", "waiting_for_approval", "touch made"))


@HERE_AND_ELSEWHERE
def test_a_wrapper_that_does_not_exec_changes_nothing(desk, pad, model, host):
    (desk.bin / "claude").rename(desk.bin / "wrapped")
    desk.script("claude", 'wrapped "$@"; exit $?')
    terminal = start(desk, "a", host)
    terminal.submit("mock:slow 300")
    until(lambda: "slow" in model.inputs)
    shows(desk, ("a", "running", ""))
    terminal.keys("Escape")
    shows(desk, ("a", "cancelled", ""))
    move_to_background(terminal)
    terminal.submit("mock:bash touch made")
    shows(desk, ("a", "waiting_for_approval", "touch made"))
