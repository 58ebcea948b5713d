"""From a hook to an emulated device and back."""

import json
import os
import signal
from itertools import product

import pytest

from scenes.frame import APPROVE, STOP
from tests.rig.desk import decision, printed
from tests.rig.virtual_desk import on_a_real_desk, virtual_desk
from tests.rig.waiting import until

desk = virtual_desk


def slow(value):
    return pytest.param(value, marks=pytest.mark.slow)


@on_a_real_desk
def test_each_press_reaches_only_its_own_request(desk, pad):
    first = desk.request("codex", "make one", "a")
    desk.row(id="a", scene=1)
    second = desk.request("claude", "make two", "b")
    pad.reject(2)
    assert decision(second) == "deny"
    assert first.poll() is None
    pad.approve(1)
    assert printed(first) == {
        "hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
    }


def test_the_top_rail_acts_on_the_selected_row_only(desk, pad):
    hook = desk.request("codex", "ls")
    pad.lit((5, 1))
    assert not pad.led(APPROVE)
    pad.select(1)
    assert not pad.led(STOP)
    pad.press(APPROVE)
    assert decision(hook) == "allow"


def test_codex_events_become_states(desk, pad):
    for event, state in [
        ("SessionStart", "idle"),
        ("UserPromptSubmit", "running"),
        ("Interrupt", "cancelled"),
        ("UserPromptSubmit", "running"),
        ("Stop", "success"),
    ]:
        assert desk.hook("codex", event) is None
        pad.shows(1, state)
    desk.wait(10)
    pad.shows(1, "idle")
    assert pad.led((0, 1)).hue == "green"
    desk.hook("codex", "SessionEnd")
    assert desk.rows() == []


def test_with_no_surface_there_is_no_decision_and_the_row_still_waits(desk, daemon):
    assert decision(desk.request("codex", "ls")) is None
    assert desk.row(state="waiting_for_approval", asking="ls")["requests"] == []


def test_a_timeout_decides_nothing(desk, pad):
    assert decision(desk.request("codex", "ls", timeout=1)) is None
    pad.dark((5, 1))
    assert desk.decisions(1)[0]["ending"] == "expired"


def test_going_there_hands_back_a_hidden_prompt(desk, pad):
    hook = desk.request("codex", "ls")
    pad.lit((5, 1))
    pad.tap((0, 1))
    assert decision(hook) is None
    desk.row(state="waiting_for_approval", selected=True)


def test_a_risky_command_needs_a_hold(desk, pad):
    hook = desk.request("codex", "bash -lc 'cd x && rm -fr y'")
    assert pad.lit((5, 1)).motion == "pulse"
    pad.tap((5, 1), 0.1)
    pad.select(1)
    assert desk.rows()[0]["requests"][0]["hold"]
    pad.approve(1, hold=True)
    assert decision(hook) == "allow"


@on_a_real_desk
def test_no_daemon_is_silence(desk):
    assert decision(desk.request("codex", "ls")) is None


@pytest.mark.parametrize(
    "ending", [signal.SIGTERM, *map(slow, [signal.SIGSTOP, signal.SIGKILL, signal.SIGINT, signal.SIGHUP])]
)
@on_a_real_desk
def test_a_failing_daemon_lets_the_hook_go(desk, daemon, pad, ending):
    hook = desk.request("codex", "ls")
    pad.lit((5, 1))
    daemon.send_signal(ending)
    assert decision(hook) is None
    assert desk.hook("codex", "Stop") is None
    if ending not in (signal.SIGSTOP, signal.SIGKILL):
        assert daemon.wait() == 0
        until(lambda: not pad.device.taken)
        assert pad.device.picture == {}
        assert not desk.socket.exists()


@pytest.mark.slow
@on_a_real_desk
def test_a_press_made_while_the_daemon_was_frozen_is_dropped(desk, daemon, pad):
    with desk.connect(type="lease", kind="script", id="x") as lease:
        lease.write(b'{"type":"ask","request":{"id":"1","summary":"ok?"}}\n')
        lease.flush()
        pad.lit((5, 1))
        daemon.send_signal(signal.SIGSTOP)
        os.waitpid(daemon.pid, os.WUNTRACED)
        pad.tap((5, 1))
        assert desk.hook("codex", "Stop") is None  # takes a second to give up
        with pad.going_out((7, 1)):
            daemon.send_signal(signal.SIGCONT)
        pad.reject(1)
        answer = next(message for message in map(json.loads, lease) if message["type"] == "answer")
    assert answer["choice"] == "reject"


@pytest.mark.parametrize("ending", ["close", "freeze"])
def test_a_dead_or_frozen_hook_goes_dark(desk, pad, ending):
    other = desk.request("codex", "other", "a")
    pad.lit((5, 1))
    hook = desk.request("codex", "ls", "b")
    pad.lit((5, 2))
    getattr(hook, ending)()
    desk.wait(5 if ending == "freeze" else 0)
    assert not pad.led((5, 2)) and desk.row(id="b")["requests"] == []
    pad.approve(1)
    assert decision(other) == "allow"


@on_a_real_desk
def test_bad_payloads_are_silent_and_touch_no_row(desk, pad):
    waiting = desk.request("codex", "ls")
    pad.lit((5, 1))
    asking = {"hook_event_name": "PermissionRequest", "session_id": "bad"}
    payloads = [
        b"",
        b"\xff\xfe",
        b"[]",
        b"{",
        b"[" * 100_000,
        b'{"hook_event_name":"Novel","session_id":"bad"}',
        json.dumps(asking | {"session_id": 7}).encode(),
        json.dumps(asking | {"session_id": "x" * 300}).encode(),
    ]
    for kind in "codex", "claude":
        for payload in payloads:
            hook = desk.spawn("sh", "-c", desk.hook_command(kind), text=False)
            assert (hook.communicate(payload), hook.returncode) == ((b"", b""), 0)
    assert [row["id"] for row in desk.rows()] == ["s1"]
    pad.approve(1)
    assert decision(waiting) == "allow"


@on_a_real_desk
def test_a_request_that_cannot_be_read_waits_for_the_keyboard(desk, pad):
    asking = b'{"hook_event_name":"PermissionRequest","tool_name":"Bash","tool_input":%s,"session_id":"%s"}'
    cases = {"big": b'{"command":"%s"}' % (b"x" * (17 << 20)), "deep": b"[" * 100_000 + b"]" * 100_000}
    for kind, (session, arguments) in product(["codex", "claude"], cases.items()):
        desk.hook(kind, "UserPromptSubmit", session)
        hook = desk.spawn("sh", "-c", desk.hook_command(kind), text=False)
        hook.stdin.write(asking % (arguments, session.encode()))
        hook.stdin.close()
        row = desk.row(kind=kind, id=session, state="waiting_for_approval", asking="Too large to read: Bash")
        assert row["requests"] == []


@pytest.mark.parametrize("kind", ["codex", "claude"])
def test_half_an_emoji_costs_one_character(desk, pad, kind):
    hook = desk.request(kind, "echo \ud83d", cwd="/work/\udc80")
    desk.row(asking="echo \ufffd", cwd="/work/\ufffd")
    pad.reject(1)
    assert decision(hook) == "deny"


@on_a_real_desk
def test_a_missing_relay_does_not_deny(desk):
    hook = desk.spawn("sh", "-c", desk.hook_command("codex").replace("relay.py", "gone.py"))
    assert decision(hook) is None


def test_installed_hooks_beside_a_launchers_ask_once(desk, pad):
    with desk.connect(type="lease", kind="codex", id="L"):
        desk.row(leased=True)
        inside = {"env": {"CUELIGHT_LEASE": "L"}, "agent": desk.machine.start("codex", desk.shell)}
        for launched in False, True:
            desk.hook("codex", "SessionStart", launched=launched, **inside)
        twin, own = (desk.request("codex", "ls", launched=launched, **inside) for launched in (False, True))
        assert decision(twin) is None
        assert len(desk.row(id="s1", leased=True, asking="ls")["requests"]) == len(desk.rows()) == 1
        pad.approve(1)
        assert decision(own) == "allow"
        inside["agent"].kill()
    desk.no_rows()


def test_a_pid_that_is_not_the_hooks_ancestor_makes_no_row(desk, daemon):
    desk.hook("claude", "UserPromptSubmit", env={"CLAUDE_PID": desk.machine.start("claude").pid})
    assert desk.rows() == []


def test_a_remote_pid_is_never_watched(desk, daemon):
    gone = desk.machine.start("claude")
    gone.kill()
    desk.hook("claude", "UserPromptSubmit", env={"CLAUDE_PID": str(gone.pid), "CUELIGHT_HOST": "box"})
    desk.hook("claude", "SessionStart")
    desk.wait(5)
    assert [(row["host"], row["state"]) for row in desk.rows()] == [("box", "running"), ("", "idle")]


def test_a_row_that_nothing_holds_expires(desk):
    desk.settings("expire_after = 60")
    desk.daemon()
    with desk.connect(type="lease", kind="script", id="held"):
        desk.row(id="held")
        desk.hook("codex", "UserPromptSubmit", env={"CUELIGHT_HOST": "box"})
        desk.wait(59)
        assert [row["id"] for row in desk.rows()] == ["held", "s1"]
        desk.wait(2)
        assert [row["id"] for row in desk.rows()] == ["held"]


@on_a_real_desk
def test_notify_shows_success_skips_the_naming_thread_and_chains(desk, daemon):
    desk.script("earlier", 'printf "%s|" "$@" > chained')
    notice = {"type": "agent-turn-complete", "thread-id": "t1", "last-assistant-message": "All done"}
    naming = notice | {
        "thread-id": "t2",
        "input-messages": ["Generate a concise, single-line task title for"],
    }
    for words in [json.dumps(naming)], ["{"], ["--odd"], [], ["--", "earlier", "-x", json.dumps(notice)]:
        done = desk.run("notify", *words)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert [(row["id"], row["message"], row["unread"]) for row in desk.rows()] == [("t1", "All done", True)]
    assert (desk.project / "chained").read_text() == f"-x|{json.dumps(notice)}|"
