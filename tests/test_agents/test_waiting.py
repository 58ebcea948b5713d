"""Promise 6, with the real Claude Code and Codex."""

import json
import os
from contextlib import suppress
from subprocess import DEVNULL

import psutil
import pytest

from hooks.claude.dialogs.wait import DIALOG_LAG
from tests.rig.agents import add_claude, add_codex
from tests.rig.claude import DIALOG, MANUAL, answer, relays, start
from tests.rig.codex import PROMPT, READY, UNREVIEWED, launched
from tests.rig.desk import decision
from tests.rig.steps import files, offered
from tests.rig.tmux import Terminal
from tests.rig.waiting import PATIENCE, until


def kill_daemon(desk):
    """Without its record no launcher starts it again, so the test decides how long there is none."""
    os.truncate(f"{desk.socket}.lock", 0)
    (daemon,) = desk.running("cuelight daemon")
    daemon.kill()
    until(lambda: not desk.running("cuelight daemon") and not desk.running("-m surface.midi"))


def open_agent(desk, how):
    """Returns its terminal, and a function that makes it ask to create a file."""
    if how.endswith("claude"):
        add_claude(desk)
        if how == "plain claude":
            desk.run("install", "claude")
        terminal = start(desk, *(["claude", *MANUAL] if how == "plain claude" else []))
        words, prompt = "mock:bash", DIALOG
    else:
        add_codex(desk)
        terminal = Terminal(desk, "codex") if how == "plain codex" else launched(desk)
        until(lambda: READY in terminal.screen() and len(desk.rows()) == 2, patience=90)
        words, prompt = "shell", PROMPT

    def ask(name):
        terminal.submit(f"{words} touch {name}")
        terminal.shows(prompt)

    return terminal, ask


@pytest.mark.parametrize("how", ["cuelight claude", "plain claude", "cuelight codex", "plain codex"])
def test_a_free_request_is_approved_after_everything(desk, how):
    def approve(name):
        assert offered(desk, name)["row"] == 2
        desk.surface("launchpad-mini-mk3")
        pad.approve(2)
        until(lambda: name in files(desk))
        desk.row(row=2, state="idle", unread=True)

    def outlast_a_blocking_request():
        with desk.connect(type="lease", kind="script", id="clock") as lease:
            lease.write(b'{"type":"ask","request":{"id":"1","summary":"?","timeout":4,"free":true}}\n')
            lease.flush()
            assert any(json.loads(line).get("ending") == "expired" for line in lease)

    desk.settings("approval_timeout = 1")
    desk.daemon()
    desk.run("report", "idle", "--id", "first")
    _, ask = open_agent(desk, how)
    desk.run("report", "end", "--id", "first")

    ask("no-surface")
    offered(desk, "no-surface")
    pad = desk.pad()
    approve("no-surface")

    ask("timeout")
    assert offered(desk, "timeout")["requests"][0]["seconds_left"] is None
    outlast_a_blocking_request()
    approve("timeout")

    ask("replug")
    pad.lit((5, 2))
    pad.unplug()
    until(lambda: not desk.surfaces())
    outlast_a_blocking_request()
    pad.plug()
    approve("replug")

    ask("stall")
    pad.lit((5, 2))
    daemon = desk.running("cuelight daemon")[0]
    daemon.suspend()
    pad.dark((5, 2))
    for _ in range(3):  # each gives up after a second, so this outlasts a blocking hook's patience
        assert decision(desk.hook("codex", "PermissionRequest", session="x" * 300)) is None
    daemon.resume()
    approve("stall")

    ask("killed")
    offered(desk, "killed")
    kill_daemon(desk)
    desk.daemon()
    approve("killed")

    ask("restart")
    offered(desk, "restart")
    assert desk.run("restart").returncode == 0
    approve("restart")

    assert desk.run("restart").returncode == 0
    desk.row(row=2, state="idle", unread=True)

    desk.run("quit")
    ask("no-daemon")
    desk.daemon()
    approve("no-daemon")
    until(lambda: not relays(desk))  # the hook that ends the turn lives a moment longer
    assert len(desk.rows()) == 1
    assert sorted(path.name for path in desk.socket.parent.glob("agents.sock*")) == [
        "agents.sock",
        "agents.sock.lock",
    ]


@pytest.mark.parametrize("how", ["cuelight claude", "plain claude"])
def test_a_row_follows_claude_into_a_conversation_that_began_with_no_daemon(desk, pad, how):
    def session():
        (status,) = desk.home.glob("**/sessions/*.json")
        with suppress(ValueError):  # it is being written
            return json.loads(status.read_text())["sessionId"]

    terminal, ask = open_agent(desk, how)
    ask("never")
    before = offered(desk, "never")["id"]
    desk.run("quit")
    terminal.insist("Escape", lambda: DIALOG not in terminal.screen())
    terminal.submit("/clear")
    after = until(lambda: (now := session()) != before and now)
    until(lambda: not relays(desk))
    desk.daemon()
    desk.row(row=1, id=after, state="idle")

    ask("made")
    pad.approve(1)
    until(lambda: files(desk) == ["made"])
    assert [row["id"] for row in desk.rows()] == [after]


@pytest.mark.parametrize("key", ["1", "Escape"])
def test_claude_answered_at_the_keyboard_during_a_restart_is_never_offered_again(desk, pad, key):
    add_claude(desk)
    desk.run("install", "claude")  # so that each request has two hooks
    terminal = start(desk)
    calls = [["Bash", {"command": f"touch {name}"}] for name in ("first", "second")]
    terminal.submit(f"mock:tools {json.dumps(calls)}")
    until(lambda: offered(desk, "first")["waiting_seconds"] > DIALOG_LAG)  # or they could be parallel
    [stale] = until(lambda: len(found := relays(desk)) == 1 and found)
    stale.suspend()  # it wakes only when the next dialog is up and a daemon is there
    kill_daemon(desk)
    if key == "1":
        terminal.shows(DIALOG)
        terminal.insist("1", lambda: files(desk) == ["first"])
    else:
        answer(terminal, "Escape")
        terminal.submit("mock:bash touch second")
    desk.daemon()
    offered(desk, "second")
    # If the installed hook reached the new daemon first, the launcher's takes over with a new request.
    until(lambda: not list(desk.socket.parent.glob("*.installed")))
    offered(desk, "second")
    if stale.is_running():
        stale.resume()
        psutil.wait_procs([stale], PATIENCE)
    assert [each["summary"] for each in desk.row(scene=1)["requests"]] == ["touch second"]
    desk.surface("launchpad-mini-mk3")
    pad.reject(1)
    desk.row(unread=True)
    assert files(desk) == ["first"] * (key == "1")
    assert {entry["summary"] for entry in desk.decisions(1)} == {"touch second"}


def test_a_request_answered_in_front_of_a_subagents_dialog_is_never_offered_again(desk, pad):
    add_claude(desk)
    terminal = start(desk)
    terminal.submit("mock:agent mock:bash touch kid")
    until(lambda: desk.row(asking="touch kid")["waiting_seconds"] >= 2)
    terminal.submit("mock:bash touch main; sleep 300")
    offered(desk, "main")
    terminal.shows(DIALOG)
    hooks = relays(desk)
    kill_daemon(desk)  # the subagent's dialog now opens behind, and the status stays as it is
    terminal.insist("1", lambda: files(desk) == ["main"])
    desk.daemon()
    until(lambda: not set(hooks) & set(relays(desk)))
    desk.row(state="waiting_for_approval", requests=[])
    answer(terminal, "1")
    until(lambda: files(desk) == ["kid", "main"])


@pytest.mark.parametrize("how", ["cuelight claude", "plain claude", "plain codex"])
def test_a_turn_that_ends_between_daemons_is_unread(desk, daemon, how):
    desk.run("report", "idle", "--id", "first")
    terminal, ask = open_agent(desk, how)
    ask("typed")
    desk.run("quit")
    terminal.insist("y" if "codex" in how else "1", lambda: files(desk))
    terminal.shows("Done.")
    desk.daemon()
    desk.row(row=2, state="idle", unread=True)


def test_codex_answered_at_the_keyboard_during_a_restart_is_never_offered_again(desk, pad):
    add_codex(desk)
    terminal = launched(desk)
    terminal.submit("shell touch first")
    offered(desk, "first")
    kill_daemon(desk)
    terminal.insist("y", lambda: files(desk) == ["first"])
    terminal.shows("Done.")
    desk.daemon()
    assert desk.row(scene=1, unread=True)["requests"] == []


def test_a_hook_does_not_linger_for_a_daemon_once_claude_is_answered_or_killed(desk, daemon):
    add_claude(desk)
    terminal = start(desk)
    desk.run("quit")
    for name in "answered", "killed":
        terminal.submit(f"mock:bash touch {name}")
        terminal.shows(DIALOG)
        until(lambda: list(desk.socket.parent.glob("*.launched")))
        if name == "answered":
            answer(terminal, "1")
            terminal.shows("Done.")
        else:
            desk.running("--plugin-dir", "claude")[0].kill()
        until(lambda: not relays(desk) and not list(desk.socket.parent.glob("*.launched")))


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_a_headless_run_waits_only_through_a_launcher_or_by_a_setting_and_never_for_ever(desk, kind):
    def run(*launcher):
        words = (
            [*MANUAL, "-p", "mock:bash touch made"] if kind == "claude" else [*UNREVIEWED, "shell touch made"]
        )
        # What a script inherits when an agent in a terminal runs it.
        inherited = {"CLAUDE_CODE_SESSION_ATTENDED": "1", "CLAUDE_CODE_ENTRYPOINT": "cli"}
        return desk.spawn(*launcher or [kind], *words, stdin=DEVNULL, env=inherited)

    (add_claude if kind == "claude" else add_codex)(desk)
    desk.settings("approval_timeout = 600")
    desk.daemon()
    pad = desk.pad()
    desk.run("install", kind)
    assert run().wait(PATIENCE) == 0
    assert files(desk) == [] and not (desk.state / "decisions.jsonl").exists()

    desk.change_settings("approval_timeout = 1")
    assert run("cuelight", kind, "--").wait(PATIENCE) == 0
    assert desk.decisions(1)[-1]["ending"] == "expired"

    desk.change_settings("headless_waits = true")
    waiting = run()
    pad.approve(offered(desk, "made")["scene"])
    assert (waiting.wait(), files(desk)) == (0, ["made"])
