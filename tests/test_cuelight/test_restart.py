"""One daemon after another: the saved board, `restart`, other versions, and `--virtual` taking over."""

import json
import os
import shutil
import socket
import sys
import threading

import psutil
import pytest

from cuelight.protocol import starting, transport
from tests.rig.desk import ROOT, decision
from tests.rig.system import needs_linux
from tests.rig.tmux import Terminal
from tests.rig.virtual_desk import on_a_real_desk, virtual_desk
from tests.rig.waiting import PATIENCE, until

desk = virtual_desk


def board(desk):
    return [(row["row"], row["label"], row["state"], row["unread"]) for row in desk.rows()]


def saved(desk):
    path = desk.state / "board.json"
    return path.read_text() if path.exists() else ""


def daemon_of(desk):
    """Not the shell or the tmux that has started it."""
    (daemon,) = [each for each in desk.running("cuelight daemon") if "daemon" in each.cmdline()]
    return daemon


@on_a_real_desk
def test_rows_names_and_unread_marks_survive_a_kill_but_no_request_does(desk, daemon, pad):
    for name, state in ("gone", "idle"), ("done", "success"), ("failed", "error"):
        desk.run("report", state, "--id", name, "--label", name.title(), "--message", "private words")
    desk.spawn("cuelight", "run", "--label", "Build", "--", "cat")
    desk.row(label="Build", state="running")
    hook = desk.request("codex", "private command", "hooked")
    desk.row(asking="private command")
    asking = desk.spawn("cuelight", "ask", "private question")
    desk.row(asking="private question")
    desk.run("report", "end", "--id", "gone")
    until(lambda: "hooked" in saved(desk) and "gone" not in saved(desk))
    assert "private" not in saved(desk)
    assert (desk.state / "board.json").stat().st_mode & 0o777 == 0o600

    daemon.kill()
    assert (decision(hook), asking.wait()) == (None, 3)
    desk.daemon()
    expected = [
        (2, "Done", "idle", True),
        (3, "Failed", "error", False),
        (4, "Build", "running", False),
        (5, "hooked", "waiting_for_approval", False),  # its prompt is now at the keyboard
    ]
    until(lambda: board(desk) == expected, explain=lambda: board(desk))
    assert not any(row["requests"] for row in desk.rows())


def test_a_row_returns_only_with_its_process_and_is_still_watched(desk, daemon):
    agents = {name: desk.machine.start("claude") for name in ("dies", "lives")}
    for name, agent in agents.items():
        desk.hook("claude", "Stop", name, env={"CLAUDE_PID": agent.pid}, agent=agent)
    desk.quit()
    agents["dies"].kill()
    desk.daemon()
    assert board(desk) == [(1, "dies", "idle", True), (2, "lives", "idle", True)]
    desk.see_off(id="dies")
    assert board(desk) == [(2, "lives", "idle", True)]
    agents["lives"].kill()
    desk.see_off(id="lives", unread=True)
    desk.no_rows()


def test_after_a_long_gap_a_turn_that_only_hooks_reported_is_not_shown_as_running(desk, daemon):
    desk.hook("codex", "UserPromptSubmit")
    desk.run("report", "running", "--id", "script")
    desk.quit()
    desk.wait(61)
    desk.daemon()
    assert [row["state"] for row in desk.rows()] == ["idle", "running"]


def test_daemons_on_two_sockets_keep_their_own_boards(desk):
    sockets = {"here": desk.socket, "there": desk.home / "other.sock"}
    for name, desk.socket in sockets.items():
        desk.restart()
        desk.run("report", "idle", "--id", name, "--socket", desk.socket)
    for name, desk.socket in sockets.items():
        desk.restart()
        assert [row["id"] for row in desk.rows()] == [name]


DAMAGE = {
    "torn": lambda text: text[:-20],
    "empty": lambda text: "",
    "not text": lambda text: text.replace("kept", "\udcff"),
    "another program's": lambda text: '{"name": "board"}',
    "deep": lambda text: '{"format":1,"x":' + "[" * 100_000,
    "newer": lambda text: text.replace('"format":1', '"format":2'),
    "off the board": lambda text: text.replace('"index":0', '"index":256'),
    "doubled": lambda text: json.dumps(json.loads(text) | {"rows": json.loads(text)["rows"] * 2}),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_board_that_will_not_do_is_set_aside_with_one_line(desk, daemon, damage):
    desk.run("report", "idle", "--id", "kept")
    desk.quit()
    damaged = os.fsencode(DAMAGE[damage](saved(desk)))
    (desk.state / "board.json").write_bytes(damaged)
    desk.daemon()
    assert desk.rows() == [] and desk.daemon_log().count("set aside") == 1
    assert (desk.state / "board.set-aside").read_bytes() == damaged


@on_a_real_desk
def test_restart_keeps_the_process_its_flags_and_its_terminal(desk):
    desk.settings("web.port = 0")
    terminal = Terminal(desk, "cuelight", "daemon", "--virtual", "--web")
    desk.surface("launchpad-mini-mk3")
    before, pid = desk.status()["daemon"], daemon_of(desk).pid
    assert desk.run("restart").stdout == "The daemon has restarted.\n"
    after = desk.status()["daemon"]
    assert after["started"] > before["started"] and daemon_of(desk).pid == pid
    assert after["pad_url"] == before["pad_url"] != ""
    desk.run("report", "running", "--id", "afterwards")
    terminal.shows("afterwards")
    terminal.keys("q")
    terminal.shows("[exit 0]")
    assert desk.status() is None


@pytest.mark.slow
@on_a_real_desk
def test_no_launcher_takes_the_socket_and_no_pad_trouble_ends_the_daemon_during_a_restart(desk):
    desk.settings("web.port = 0")
    daemon = desk.daemon("--lan", "--address", "127.0.0.1")
    desk.change_settings('[web]\nport = 0\ncertificate = "none.pem"')
    restarts = [desk.spawn("cuelight", "restart") for _ in range(2)]
    while any(each.poll() is None for each in restarts):
        assert starting.is_listening(desk.socket)
    assert [each.communicate() for each in restarts] == [("The daemon has restarted.\n", "")] * 2
    assert "PEM files" in until(desk.status)["problems"][0] and daemon.poll() is None


@on_a_real_desk
def test_a_client_waits_for_room_in_a_full_queue(desk):
    needs_linux("an error that tells a full queue from a dead socket")
    path = desk.home / "busy.sock"
    with socket.create_server(str(path), family=socket.AF_UNIX, backlog=0) as listener:
        with transport.connect(path, 0), pytest.raises(BlockingIOError):
            transport.connect(path, 0)
        threading.Timer(0.1, lambda: listener.accept()[0].close()).start()
        with transport.connect(path, PATIENCE) as link:
            assert link.getpeername() == str(path)


def test_a_crash_long_after_the_last_change_is_still_a_short_gap(desk, daemon):
    desk.hook("codex", "UserPromptSubmit")
    desk.wait(200)
    left_by_a_crash = shutil.copy2(desk.state / "board.json", desk.home)
    desk.quit()
    os.replace(left_by_a_crash, desk.state / "board.json")
    desk.daemon()
    assert [row["state"] for row in desk.rows()] == ["running"]


@pytest.mark.slow
@on_a_real_desk
def test_restart_starts_a_missing_daemon_replaces_a_frozen_one_and_spares_one_it_cannot_replace(desk):
    assert "has been started" in desk.run("restart").stdout
    desk.run("report", "error", "--id", "kept")
    until(lambda: "kept" in saved(desk))
    frozen = daemon_of(desk)
    frozen.suspend()
    assert "was killed" in desk.run("restart").stdout
    assert daemon_of(desk) != frozen and board(desk) == [(1, "kept", "error", False)]

    started = desk.status()["daemon"]["started"]
    desk.settings("hold = 3")
    refused = desk.run("restart")
    assert refused.returncode == 1 and "hold: expected a [list]" in refused.stderr
    assert desk.status()["daemon"]["started"] == started


@pytest.mark.slow
@on_a_real_desk
def test_a_daemon_from_another_version_is_noticed_and_replaced_with_its_flags(desk):
    other = desk.home / "other"
    for package in "cuelight", "hooks", "scenes", "surface", "hardware-profiles":
        shutil.copytree(ROOT / package, other / package)
    with (other / "hooks/relay.py").open("a") as file:
        file.write("# The version number alone would not tell these two apart.\n")
    desk.settings("web.port = 0")
    desk.spawn(sys.executable, other / "cuelight/__main__.py", "daemon", "--web", stdout=None, stderr=None)
    until(desk.status)
    desk.run("report", "error", "--id", "kept")

    doctor, launcher = desk.run("doctor"), desk.run("run", "--", "echo", "ran")
    assert doctor.returncode == 1 and launcher.stdout == "ran\n"
    for notice in doctor.stdout, launcher.stderr, desk.run("status").stdout:
        assert "from another version" in notice and "`cuelight restart`" in notice
    assert desk.run("restart").returncode == 0
    assert desk.row(id="kept") and desk.status()["daemon"]["pad_url"]
    assert desk.run("run", "--", "true").stderr == ""


def test_only_this_machine_can_restart_the_daemon(desk, daemon):
    with desk.connect(type="restart", pid=os.getpid(), host="far") as link:
        assert json.loads(link.readline())["type"] == "error"
    assert "run `cuelight restart` there" in desk.run("restart", env={"CUELIGHT_HOST": "far"}).stderr


@pytest.mark.parametrize("ending", ["q", "quit"])
@pytest.mark.slow
@on_a_real_desk
def test_virtual_takes_the_place_of_a_daemon_that_a_launcher_started(desk, ending):
    desk.spawn("cuelight", "run", "--label", "build", "--", "cat")
    desk.row(label="build")
    terminal = Terminal(desk, "cuelight", "daemon", "--virtual")
    terminal.shows("build")
    assert desk.run("daemon", "--virtual").returncode == 3  # this one was started on purpose
    desk.run("restart")
    desk.surface("launchpad-mini-mk3")
    hook = desk.request("codex", "ls")
    desk.row(asking="ls", scene=2)
    terminal.insist("2", lambda: " 2>s1" in terminal.screen())
    terminal.insist("r", lambda: hook.poll() is not None)
    assert decision(hook) == "deny"

    terminal.keys("q") if ending == "q" else desk.run("quit")
    terminal.shows("[exit 0]")
    if ending == "q":
        assert desk.row(label="build", scene=1) and desk.status()["daemon"]["on_demand"]
    else:
        assert desk.status() is None


@pytest.mark.slow
@on_a_real_desk
def test_a_virtual_daemon_that_cannot_start_leaves_one_running(desk):
    desk.run("report", "idle", "--id", "kept")
    before = daemon_of(desk)
    assert desk.run("daemon", "--virtual", "--profile", "none").returncode == 1
    assert daemon_of(desk) == before and before.status() != psutil.STATUS_ZOMBIE
    assert desk.run("daemon", "--virtual", "--lan", "--address", "0.0.0.0").returncode == 1
    assert desk.row(id="kept")
