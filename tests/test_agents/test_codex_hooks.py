"""The real Codex through hooks, `exec` and `notify`."""

import json
from subprocess import DEVNULL

import psutil
import pytest

from tests.rig.agents import PACKAGES, add_codex
from tests.rig.codex import HOOKS, PROMPT, READY, UNREVIEWED, trust_hooks
from tests.rig.steps import go_there, offered, sleeping
from tests.rig.tmux import Terminal
from tests.rig.waiting import until


@pytest.fixture(autouse=True)
def model(desk):
    return add_codex(desk)


class TestOnRealMidiPorts:
    @pytest.fixture
    def desk(self, jack_desk):
        return jack_desk

    def test_a_file_is_made_only_after_approve(self, desk, pad):
        def task(name):
            command = [
                "cuelight",
                "codex",
                "--hooks",
                "--label",
                name,
                "--",
                *UNREVIEWED,
                f"shell touch {name}",
            ]
            process = desk.spawn(*command, stdin=DEVNULL)
            return process, desk.row(label=name, asking=f"touch {name}")["scene"]

        config = (desk.home / ".codex/config.toml").read_text()
        (approved, first), (rejected, second) = task("yes"), task("no")
        pad.reject(second)
        assert rejected.wait() == 0
        assert list(desk.project.iterdir()) == []
        pad.approve(first)
        assert approved.wait() == 0
        assert [path.name for path in desk.project.iterdir()] == ["yes"]
        assert (desk.home / ".codex/config.toml").read_text() == config
        until(lambda: [(row["needs"], row["leased"]) for row in desk.rows()] == [("result", False)] * 2)


def test_stop_ends_one_of_two_tasks_and_its_command(desk, pad):
    flags = ["--", "--skip-git-repo-check", "-s", "danger-full-access"]
    tasks = {
        n: desk.spawn("cuelight", "codex-exec", "--label", n, f"run sleep {n}", *flags)
        for n in ("301", "302")
    }

    until(lambda: sleeping(desk, 301) and sleeping(desk, 302))
    line = desk.row(label="301", state="running")["scene"]
    pad.stop(line)
    pad.shows(line, "cancelled")
    assert tasks["301"].wait() != 0
    assert not desk.running("sleep 301")
    assert sleeping(desk, 302) and tasks["302"].poll() is None
    desk.row(label="302", state="running")
    assert [(entry["type"], entry["delivered"]) for entry in desk.decisions(1)] == [("stop", True)]


@pytest.mark.parametrize(
    ("prompt", "code", "state", "said"),
    [("hi", 0, "success", "Hello from the mock."), ("fail", 1, "error", "mock failure")],
)
def test_exec_shows_its_result_and_keeps_the_exit_code(desk, daemon, prompt, code, state, said):
    done = desk.run("codex-exec", prompt, "--", "--skip-git-repo-check")
    assert done.returncode == code
    assert said in (done.stderr if code else done.stdout)
    assert said in desk.row(state=state)["message"]
    assert said in desk.left_up(needs="failure" if code else "result")["message"]


def test_the_terminal_from_hook_review_to_closing(desk, pad):
    terminal = Terminal(desk, "cuelight", "codex", "--hooks", "--label", "docs")
    desk.row(label="docs", state="idle", leased=True)
    trust_hooks(terminal)
    terminal.titled("[S1 CYAN] docs")

    terminal.submit("shell touch made")
    terminal.titled("[S1 CYAN] docs — touch made")
    pad.approve(1)
    until((desk.project / "made").exists)
    first = desk.row(unread=True)["id"]

    terminal.submit("shell touch escaped")
    pad.lit((5, 1))
    terminal.keys("Escape")
    pad.shows(1, "cancelled")
    pad.dark((5, 1))

    terminal.submit("/new")
    terminal.hides("touch escaped")
    terminal.shows(READY)
    waits = "until [ -e typed ]; do sleep 0.1; done"
    terminal.submit(f"shell {waits}")
    offered(desk, "-e typed")
    assert [(row["scene"], row["id"] == first) for row in desk.rows()] == [(1, False)]
    go_there(pad, 1, lambda: PROMPT in terminal.screen())
    terminal.insist("y", lambda: PROMPT not in terminal.screen())
    desk.row(state="running", asking="", activity=waits)
    (desk.project / "typed").touch()
    desk.row(unread=True, asking="")

    terminal.submit("shell touch orphan")
    pad.lit((5, 1))
    terminal.close()
    desk.only_a_death("its terminal was closed")
    until(lambda: not desk.running("relay.py") and not desk.running("bin/codex"))
    assert sorted(path.name for path in desk.project.iterdir()) == ["made", "typed"]


def test_installed_hooks_serve_plain_codex_and_doctor_sees_their_trust(desk, pad):
    def trust():
        checks = json.loads(desk.run("doctor", "--json").stdout)["checks"]
        return next(check["level"] for check in checks if "installed hooks are" in check["detail"])

    assert desk.run("install", "codex").returncode == 0
    assert trust() == "broken"
    terminal = Terminal(desk, "codex", "--no-daemon")
    trust_hooks(terminal)
    terminal.submit("shell touch made")
    pad.approve(1)
    until((desk.project / "made").exists)
    assert trust() == "ok"
    first = desk.row(unread=True)["id"]
    terminal.submit("/clear")
    terminal.hides("touch made")
    terminal.shows(READY)
    terminal.submit("fail")
    assert desk.row(state="error", scene=1)["id"] != first and len(desk.rows()) == 1
    terminal.close()
    desk.see_off(state="error")

    terminal = Terminal(desk, "cuelight", "codex")
    terminal.shows(READY)
    terminal.submit("shell touch again")
    terminal.shows("Would you like to run")
    assert [
        len(desk.row(leased=True, asking="/bin/bash -lc 'touch again'")["requests"]),
        len(desk.rows()),
    ] == [1, 1]


def test_a_killed_codex_is_a_failure_whatever_its_program_is_called(desk, daemon):
    [program] = PACKAGES.glob("@openai/codex-*/vendor/*/*/codex")
    (renamed := desk.home / "codex-nightly").symlink_to(program)
    shim = desk.bin / "codex"
    shim.write_text(shim.read_text().replace(str(PACKAGES / ".bin/codex"), str(renamed)))
    assert desk.run("install", "codex").returncode == 0
    codex = desk.spawn("codex", *UNREVIEWED, "hang", stdin=DEVNULL)
    desk.row(state="running")
    assert psutil.Process(codex.pid).name() == renamed.name
    codex.kill()
    desk.only_a_death("its process has gone")


def test_on_another_machine_an_error_shows_and_its_own_reviewer_is_not_kept_waiting(desk, pad):
    far = ["env", "CUELIGHT_HOST=far", f"CUELIGHT_SOCKET={desk.socket}"]
    terminal = Terminal(desk, *far, "cuelight", "codex", *HOOKS, "-c", 'approvals_reviewer="auto_review"')
    terminal.shows(READY)
    terminal.submit("fail")
    assert "mock failure" in desk.row(host="far", state="error")["message"]
    terminal.submit("shell touch reviewed")
    desk.row(state="success", asking="")


def test_codex_calls_notify(desk, daemon):
    desk.script("earlier", "echo >> notices")
    terminal = Terminal(desk, "codex", "-c", 'notify=["cuelight", "notify", "--", "earlier"]')
    terminal.shows(READY)
    terminal.submit("hello")
    desk.row(message="Hello from the mock.", unread=True)
    notices = desk.project / "notices"
    until(lambda: notices.exists() and notices.read_text() == "\n\n")  # the second is the naming thread's
    until(lambda: not desk.running("notify -- earlier"))
    assert len(desk.rows()) == 1


def test_exec_passes_piped_input_on(desk, model):
    done = desk.run("codex-exec", "review", "--", "--skip-git-repo-check", input="the diff")
    assert done.returncode == 0 and "the diff" in model.inputs[0]
