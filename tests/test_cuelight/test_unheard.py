"""A row that Cuelight cannot follow says so, on every surface."""

import os
import signal
import tty

import pytest

from cuelight.daemon.stillness import NOT_MOVING, QUIET, STILL, SUSPENDED
from cuelight.doctor import examine
from tests.rig.messages import send
from tests.rig.ntfy import Pushes
from tests.rig.virtual_desk import on_a_real_desk, virtual_desk
from tests.rig.waiting import until

desk = virtual_desk


def lease(desk, name, state, kind="claude", flags="", **hello):
    hello = {"pid": desk.machine.start(f"cuelight {kind} {flags}").pid} | hello
    link = desk.enter_context(desk.connect(type="lease", kind=kind, id=name, **hello))
    send(link, {"type": "describe", "label": name}, type="report", state=state)
    desk.row(name=name, state=state)
    return link


def new_terminal(desk, is_full_screen=True):
    ends = os.openpty()
    for end in ends:
        desk.callback(os.close, end)
    if is_full_screen:
        tty.setraw(ends[1])
    return os.ttyname(ends[1])


def test_the_light_the_legend_the_bars_doctor_and_a_push_all_say_it(desk):
    pushes = Pushes(desk)
    desk.settings(f'[notifications]\nurls = ["{pushes.url}"]')
    desk.daemon()
    pad, link = desk.pad(), lease(desk, "api", "idle")
    desk.wait(100)
    send(link, type="unheard", reason="--bare turns hooks off")
    desk.row(state="idle", unheard="--bare turns hooks off")
    until(lambda: pad.shape(1) == ".o.o")
    assert "not heard from  claude\n     --bare turns hooks off" in desk.run("status").stdout
    assert desk.run("status", "--line").stdout == "S1 api not heard from\n"
    assert "1~api" in desk.run("status", "--tmux").stdout
    checks = desk.beside(lambda: list(examine(desk.socket)))
    assert ("S1 api", "note", "not heard from: --bare turns hooks off") in [each[:3] for each in checks]
    assert pushes.tried() == []
    desk.wait(100)
    assert pushes.tried() == ["api has not been heard from"]

    send(link, type="unheard")
    desk.row(unheard=None)
    pad.shows(1, "idle")


@pytest.mark.parametrize("state", ["waiting_for_reply", "error", "success"])
def test_a_light_that_calls_for_its_user_stays(desk, pad, state):
    send(lease(desk, "api", state), type="unheard", reason="its plugin has gone")
    desk.row(unheard="its plugin has gone")
    pad.shows(1, state)
    assert "not heard from: its plugin has gone" in desk.run("status").stdout


def test_a_running_agent_whose_terminal_stands_still_is_unheard_until_either_moves(desk, daemon):
    terminal = new_terminal(desk)
    link = lease(desk, "api", "running", terminal={"tty": terminal})
    for second in range(0, 64, 8):
        os.utime(terminal, (second, second))
        desk.wait(8)
        assert desk.rows()[0]["unheard"] is None
    for move in lambda: os.utime(terminal, (99, 99)), lambda: send(link, type="work", calls={"1": "ls"}):
        desk.wait(QUIET + STILL + 1)
        assert desk.rows()[0]["unheard"] == NOT_MOVING
        move()
        desk.wait(1)
        assert desk.rows()[0]["unheard"] is None


def test_stillness_means_nothing_where_no_spinner_is_due(desk, daemon):
    shared = {"tty": new_terminal(desk)}
    lease(desk, "idle", "idle", terminal={"tty": new_terminal(desk)})
    lease(desk, "headless", "running", terminal={"tty": new_terminal(desk, is_full_screen=False)})
    lease(desk, "raw but headless", "running", "gemini", "-p hello", terminal={"tty": new_terminal(desk)})
    lease(desk, "script", "running", kind="script", terminal={"tty": new_terminal(desk)})
    lease(desk, "no animations", "running", kind="opencode", terminal={"tty": new_terminal(desk)})
    lease(desk, "on screen", "idle", terminal=shared)
    lease(desk, "out of sight", "running", terminal=shared)
    lease(desk, "no terminal", "running")
    send(lease(desk, "delegating", "running", terminal={"tty": new_terminal(desk)}), type="work", subagents=1)
    own = lease(desk, "knows why", "running", terminal={"tty": new_terminal(desk)})
    send(own, type="unheard", reason="its own")
    desk.wait(100)
    assert [row["unheard"] for row in desk.rows()] == [None] * 9 + ["its own"]


@on_a_real_desk
def test_a_launchers_row_is_unheard_until_its_agents_first_hook(desk, daemon):
    hook = desk.hook_command("claude", launched=True)
    payload = """'{"hook_event_name": "SessionStart", "session_id": "s1"}'"""
    desk.script("claude", f"read _; export CLAUDE_PID=$$; echo {payload} | {hook}; read _")
    launcher = desk.spawn("cuelight", "claude")
    until(lambda: desk.row(kind="claude")["unheard"])
    print(file=launcher.stdin, flush=True)
    desk.row(id="s1", unheard=None)


def test_a_suspended_program_is_unheard_until_it_runs_again(desk, daemon):
    launcher = desk.spawn("cuelight", "run", "--", "cat")
    desk.row(activity="cat")
    launcher.send_signal(signal.SIGSTOP)
    desk.wait(QUIET)
    desk.row(state="running", unheard=SUSPENDED)
    launcher.send_signal(signal.SIGCONT)
    desk.row(state="running", unheard=None)
