"""`run`, `ask` and `report`, and what every launcher does."""

import os
import signal
import sys

import pytest

from cuelight.launch.title import titled
from cuelight.protocol import wire
from tests.rig.commands import run_here
from tests.rig.system import SETSID
from tests.rig.tmux import Terminal
from tests.rig.waiting import until


def test_ask_exits_by_the_press(desk, pad):
    for press, code in (pad.approve, 0), (pad.reject, 1):
        asking = desk.spawn("cuelight", "ask", "Deploy?")
        desk.row(asking="Deploy?", label="project")
        press(1)
        assert asking.wait() == code
        desk.no_rows()
    assert [entry["delivered"] for entry in desk.decisions(2)] == [True, True]


def test_ask_has_no_answer_after_any_failure(desk, daemon, pad):
    def fails_after(fault, reason):
        desk.no_rows()
        asking = desk.spawn("cuelight", "ask", "Deploy?", "--timeout", 600)
        desk.row(asking="Deploy?")
        fault(asking)
        assert asking.wait() == 3
        assert asking.stderr.read().startswith(f"cuelight: no answer: {reason}")

    fails_after(lambda asking: asking.send_signal(signal.SIGINT), "interrupted")
    fails_after(lambda _: daemon.kill(), "the daemon has gone")


def test_ask_has_no_answer_from_a_frozen_daemon(desk, daemon, pad):
    asking = desk.spawn("cuelight", "ask", "Deploy?", "--timeout", 600)
    desk.row(asking="Deploy?")
    daemon.send_signal(signal.SIGSTOP)
    assert (asking.wait(), asking.stderr.read()) == (3, "cuelight: no answer: the daemon has gone\n")


def test_ask_has_no_answer_with_no_surface_or_no_press(desk, daemon):
    done = run_here(desk, "ask", "Deploy?")
    assert (done.returncode, "there is no surface" in done.stderr) == (3, True)
    desk.pad()
    done = run_here(desk, "ask", "Deploy?", "--timeout", "1")
    assert (done.returncode, done.stderr) == (3, "cuelight: no answer: nobody pressed in time\n")


@pytest.mark.parametrize("arguments", [[], ["--odd"], ["--help"], ["Deploy?", "--timeout", "0"]])
def test_a_misused_ask_is_no_answer(desk, arguments):
    assert run_here(desk, "ask", *arguments).returncode == 3


def test_an_ask_that_cannot_load_is_no_answer(desk):
    (desk.home / "msgspec.py").write_text("raise ImportError('half installed')")
    done = desk.run("ask", "Deploy?", env={"PYTHONPATH": str(desk.home)})
    assert (done.returncode, done.stderr) == (3, "cuelight: no answer: half installed\n")


def test_a_message_file_with_no_name_is_an_error(desk):
    assert run_here(desk, "report", "error", "--id", "job", "--message-file", "").returncode == 1


def test_run_keeps_stdio_the_shells_descriptors_and_the_exit_code(desk, daemon):
    done = desk.run("run", "--label", "build", "--", "sh", "-c", "cat; echo no >&2; exit 7", input="in")
    assert (done.returncode, done.stdout, done.stderr) == (7, "in", "no\n")
    desk.row(label="build", state="error", message="exit status 7", leased=False, needs="failure")
    assert desk.spawn("bash", "-c", "cuelight run -- cat <(echo hi)").communicate() == ("hi\n", "")
    assert run_here(desk, "run", "--", "no-such-program").returncode == 127


def test_stop_ends_a_program_that_ignores_it_and_its_children(desk, pad):
    running = desk.spawn("cuelight", "run", "--", "sh", "-c", f"trap '' TERM; {SETSID} sleep 303 & wait")
    until(lambda: desk.running("sleep 303", "sleep"))
    pad.stop(1)
    assert running.wait() == -9
    assert desk.running("sleep 303") == []
    desk.row(state="cancelled")


def test_a_signal_reaches_the_program(desk, daemon):
    script = "trap 'exit 9' TERM; echo up; while :; do sleep 0.1; done"
    running = desk.spawn("cuelight", "run", "--", "sh", "-c", script)
    running.stdout.readline()
    running.terminate()
    assert running.wait() == 9


def test_report_sets_and_frees_a_row(desk):
    assert run_here(desk, "report", "error", "--id", "nightly", "--message", "3 failed").returncode == 0
    desk.row(label="nightly", state="error", message="3 failed")
    assert "use one of idle" in run_here(desk, "report", "eror", "--id", "nightly").stderr
    run_here(desk, "report", "end", "--id", "nightly")
    assert desk.rows() == []


def test_racing_launchers_share_one_daemon_and_regain_their_rows(desk):
    def places():
        return {row["label"]: row["scene"] for row in desk.rows() if row["state"] == "running"}

    for label in "abc":
        desk.spawn("cuelight", "run", "--label", label, "--", "cat")
    until(lambda: len(places()) == 3 and len(desk.running("cuelight daemon")) == 1)
    before = places()
    assert run_here(desk, "quit").returncode == 0
    assert desk.status() is None
    desk.daemon()
    until(lambda: places() == before, explain=places)


def test_the_program_runs_when_no_daemon_can_start(desk):
    desk.settings("hold = 3")
    done = desk.run("run", "--", "echo", "ran")
    assert (done.returncode, done.stdout) == (0, "ran\n")
    assert "settings.toml: hold: expected a [list]" in done.stderr


def test_text_stays_text_in_the_title_the_legend_and_the_log(desk, pad):
    hostile = "\x1b]2;owned\x07\u202e[red]x"
    shown = r"\x1b]2;owned\x07\u202e[red]x"
    desk.script("claude", "exec cat")
    terminal = Terminal(desk, "cuelight", "claude", "--label", hostile)
    terminal.titled(f"[S1 CYAN] {shown}")
    desk.request("codex", hostile + "y" * 1_000_000)
    desk.row(state="waiting_for_approval")
    assert desk.run("status").stdout.count(shown) == 2
    pad.reject(2)
    desk.decisions(1)
    logged = desk.run("log").stdout
    assert shown in logged and "[cut]" in logged and len(logged) < 1100


def test_an_argument_that_is_not_utf8(desk, daemon):
    assert run_here(desk, "report", "idle", "--id", os.fsdecode(b"caf\xe9")).returncode == 0
    desk.row(label="caf?")


def test_a_projects_own_packages_never_stand_in_for_ours(desk):
    for name in "hooks", "scenes", "surface":
        (desk.project / name).mkdir()
        (desk.project / name / "__init__.py").write_text("raise SystemExit('theirs')")
    theirs = {"PYTHONPATH": f"{desk.project}:{desk.env['PYTHONPATH']}"}
    assert desk.run("report", "running", "--id", "x", env=theirs).returncode == 0
    as_module = desk.spawn(sys.executable, "-m", "cuelight", "status", "--line", env=theirs)
    assert as_module.communicate() == ("1 running\n", "")


def test_the_title_has_the_label_before_the_daemon_has_heard_it(capfd):
    with titled("docs") as show:
        show(wire.RowUpdate(1, "4eda8f00", "S1", "CYAN", "4eda8f00", ""))
    assert "[S1 CYAN] docs\x07" in capfd.readouterr().out
