"""A daemon that dies, files that are removed, and terminals that stop. None of it needs the user."""

import json
import os
import shutil
import signal
import termios
from contextlib import closing
from itertools import takewhile
from pathlib import Path

import anyio
import pytest
from msgspec.structs import replace

from cuelight import paths
from cuelight.daemon.storage.spares import TOGETHER
from cuelight.errors import NoDaemon
from cuelight.launch.lease import RECONNECT
from cuelight.outlet import MOST_WAITING, Outlet
from cuelight.protocol import claim, client, revival, starting, transport
from cuelight.protocol.claim import LockFile, Record, lasting_flags, open_lock
from hooks.processes import is_alive
from surface.web.access import Access
from tests.rig.browser import Client, quick_invitation
from tests.rig.desk import decision
from tests.rig.messages import first, send
from tests.rig.other_program import OtherProgram
from tests.rig.tmux import Terminal
from tests.rig.virtual_desk import on_a_real_desk, virtual_desk
from tests.rig.waiting import PATIENCE, until, within

desk = virtual_desk


def daemons(desk):
    return desk.running("cuelight daemon")


def launch(desk, label, **options):
    launcher = desk.spawn("cuelight", "run", "--label", label, "--", "cat", **options)
    desk.row(label=label, activity="cat")  # That comes from its lease, which has then taken over.
    return launcher


def stays_down(desk):
    return not within(5 * RECONNECT, lambda: daemons(desk))


def record_of(desk):
    with closing(LockFile.of(desk.socket)) as lock:
        return lock.read()


# A daemon that dies


@pytest.mark.slow
@on_a_real_desk
def test_launchers_start_one_daemon_again_with_its_flags_but_not_after_quit(desk):
    desk.settings("web.port = 0")
    daemon = desk.daemon("--web")
    launchers = [launch(desk, label) for label in ("one", "two", "three")]
    daemon.kill()
    daemon.wait()
    seen = set()
    until(lambda: seen.update(daemons(desk)) or len((desk.status() or {}).get("sessions", [])) == 3)
    assert [row["label"] for row in desk.rows()] == ["one", "two", "three"]
    (revived,) = [each for each in seen if each.ppid() in [launcher.pid for launcher in launchers]]
    assert desk.status()["daemon"]["pad_url"]

    for launcher in launchers:  # They see only the outcome: no daemon, and no folder.
        launcher.send_signal(signal.SIGSTOP)
    revived.kill()
    until(lambda: not is_alive(revived))
    shutil.rmtree(desk.socket.parent)
    launchers[0].send_signal(signal.SIGCONT)
    assert desk.row(label="one") and desk.status()["daemon"]["pad_url"]

    for launcher in launchers[1:]:
        launcher.send_signal(signal.SIGCONT)
    until(lambda: len(desk.rows()) == 3)
    launchers[0].send_signal(signal.SIGSTOP)
    desk.run("quit")
    until(lambda: not daemons(desk))
    assert stays_down(desk)
    shutil.rmtree(desk.socket.parent)
    launchers[0].send_signal(signal.SIGCONT)
    assert stays_down(desk)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
@on_a_real_desk
def test_a_daemon_that_is_stopped_on_purpose_leaves_no_record(desk, daemon, ending):
    assert record_of(desk).flags == []
    daemon.send_signal(ending)
    assert daemon.wait(PATIENCE) == 0 and record_of(desk) is None


@on_a_real_desk
def test_quit_also_ends_a_daemon_that_has_already_died(desk, daemon):
    daemon.kill()
    daemon.wait()
    assert record_of(desk)
    assert desk.run("quit").stdout == "No daemon is running.\n" and record_of(desk) is None


@pytest.mark.parametrize(
    "start", ["exec cuelight daemon --unless-running", "SYSTEMD_EXEC_PID=$$ exec cuelight daemon"]
)
@on_a_real_desk
def test_a_service_managers_daemon_is_left_to_it(desk, start):
    desk.spawn("sh", "-c", start)
    until(desk.status)
    assert record_of(desk) is None


def test_a_successor_gets_the_flags_that_belong_to_no_terminal():
    command = "cuelight daemon --virtual --profile p --socket s --lan --socket=s --on-demand"
    assert lasting_flags(command.split()) == ["--profile", "p", "--lan"]


@pytest.fixture
def attempts(desk, mocker):
    """Has a launcher try each second, with no daemon able to start. It returns the times and the flags."""

    def attempts(seconds, **changes):
        with closing(open_lock(desk.socket)) as lock:
            lock.write(replace(Record([], "/", transport.own_container()), **changes))
        clock, made = mocker.patch.object(revival, "time"), []

        def fail(socket, lock, flags, folder):
            made.append((clock.monotonic(), flags))
            raise NoDaemon

        async def keep_trying():
            with closing(revival.Revival(desk.socket)) as reviver:
                for clock.monotonic.return_value in range(seconds):
                    await reviver.attempt()

        mocker.patch.object(starting, "_start", fail)
        anyio.run(keep_trying)
        return made

    return attempts


def test_a_daemon_that_cannot_start_is_tried_less_and_less_often_and_also_without_its_flags(attempts):
    assert [second for second, _ in attempts(100)] == [0, 1, 3, 7, 15, 31, 61, 91]
    assert attempts(1, flags=["--web"]) == [(0, ["--web"]), (0, [])]


def test_no_daemon_is_started_from_a_container_or_another_machine(attempts):
    assert attempts(1, container="another") == []
    os.environ["CUELIGHT_HOST"] = "far"
    assert attempts(1) == []


# The runtime folder


@pytest.mark.parametrize("removed", ["agents.sock", "agents.sock.lock", "."])
def test_the_daemon_makes_its_socket_and_lock_again_and_keeps_its_requests(desk, pad, removed):
    hook = desk.request("codex", "ls")
    desk.row(asking="ls")
    shutil.rmtree(desk.socket.parent) if removed == "." else (desk.socket.parent / removed).unlink()
    desk.wait(0.5)
    assert [path.stat().st_mode & 0o777 for path in (desk.socket.parent, desk.socket)] == [0o700, 0o600]
    with closing(LockFile.of(desk.socket)) as lock:
        assert not lock.take()
    pad.approve(1)
    assert decision(hook) == "allow"


@pytest.mark.slow
@on_a_real_desk
def test_yielded_devices_are_noted_again(desk, pad):
    OtherProgram(pad.device).take()
    until(lambda: desk.status()["yielded"])
    shutil.rmtree(desk.socket.parent)
    notes = desk.socket.with_name("devices.json")
    until(lambda: notes.exists() and "yielded" in notes.read_text())


def test_a_launcher_is_woken_only_when_a_file_that_it_needs_has_gone(desk, daemon):
    def pings():
        desk.wait(5)
        send(link, type="progress", done=-1)  # The error that this brings marks the end.
        kinds = (json.loads(line)["type"] for line in link)
        return list(takewhile(lambda kind: kind != "error", kinds)).count("ping")

    (needed := desk.home / "plugin").touch()
    with desk.connect(type="lease", kind="script", id="x", pid=os.getpid()) as link:
        first(link, "row")
        send(link, type="needs", path=str(needed))
        assert pings() == 0
        needed.unlink()
        assert (pings(), pings()) == (1, 0)
        send(link, type="pong")
        assert pings() == 1


@pytest.mark.parametrize("command", [starting.ensure_daemon, client.quit_daemon])
def test_a_command_waits_for_the_daemon_whose_folder_has_just_gone(desk, daemon, mocker, command):
    """The daemon's time passes only while the command sleeps."""
    start, ask = mocker.patch.object(starting, "_start"), mocker.patch.object(client, "send")
    mocker.patch.object(client, "wait_for_end")
    mocker.patch.object(claim, "time", monotonic=desk.loop.time, sleep=desk.wait)
    shutil.rmtree(desk.socket.parent)
    command(desk.socket)
    assert desk.socket.exists() and not start.called and ask.called == (command is client.quit_daemon)


@pytest.mark.slow
@on_a_real_desk
def test_a_launch_just_after_the_socket_has_gone_gets_a_row_from_the_same_daemon(desk, daemon):
    desk.socket.unlink()
    launch(desk, "first")
    assert [each.pid for each in daemons(desk)] == [daemon.pid]

    daemon.send_signal(signal.SIGSTOP)
    desk.socket.unlink()
    assert "may be suspended" in desk.run("run", "--", "true").stderr


@pytest.mark.slow
@on_a_real_desk
def test_a_daemon_that_wakes_to_find_another_in_its_place_leaves_its_rows_to_that(desk, daemon):
    launch(desk, "old")
    daemon.send_signal(signal.SIGSTOP)
    shutil.rmtree(desk.socket.parent)
    launch(desk, "new")
    daemon.send_signal(signal.SIGCONT)
    assert daemon.wait(PATIENCE) == 0
    assert desk.row(label="old") and len(daemons(desk)) == 1 and record_of(desk)


@pytest.mark.slow
@on_a_real_desk
def test_the_daemon_leaves_at_logout_and_a_launcher_that_stays_starts_it_at_the_next_login(desk, daemon):
    launch(desk, "in tmux")
    session = Path(desk.env["XDG_RUNTIME_DIR"])
    session.rename(desk.home / "unmounted")
    assert daemon.wait(PATIENCE) == 0
    assert stays_down(desk) and not session.exists()
    session.mkdir(mode=0o700)
    desk.row(label="in tmux")


# The state folder


@pytest.fixture
def paired(desk, daemon):
    access = Access(paths.pad_folder())
    for name in "kept", "other":
        access.admit(name, name, "")
    desk.wait(0.5)
    return access


def test_the_state_folder_comes_back_with_its_rows_pairings_certificate_and_release(desk, paired):
    def files():
        found = [desk.state / "board.json", paths.release_file(), *paired.folder.glob("**/*")]
        return {path: path.read_bytes() for path in found if path.is_file()}

    desk.run("report", "error", "--id", "kept")
    (paired.folder / "192.0.2.1.pem").write_text("a key")
    paths.release_file().touch()
    desk.wait(1)
    before, devices = files(), paired.devices()
    shutil.rmtree(desk.state)
    for _ in range(30):
        desk.wait(0.1)
        assert desk.status()["released"]
    assert files() == before and [each.name for each in paired.devices()] == [each.name for each in devices]
    assert {path.stat().st_mode & 0o077 for path in (desk.state, *before)} == {0}
    desk.connect(type="nonsense").close()
    assert "not a Cuelight message" in desk.daemon_log()


def test_what_was_removed_on_purpose_stays_away(desk, paired):
    for record in (paired.folder / "devices").iterdir():
        if record.read_text().startswith("other"):
            record.unlink()
    desk.wait(2 * TOGETHER)
    paired.revoke(paired.device_of("kept").id)
    shutil.rmtree(desk.state)
    desk.wait(2 * TOGETHER)
    assert Access(paths.pad_folder()).devices() == []


@pytest.mark.slow
@on_a_real_desk
def test_a_browser_is_never_turned_away_and_its_press_is_logged(desk):
    desk.settings("web.port = 0")
    desk.daemon()
    browser = Client(quick_invitation(desk)).pair()
    events = browser.events()
    next(events)
    hook = desk.request("codex", "ls")
    targets = next(card["targets"] for event in events for card in event.get("cards", []) if card["request"])
    until(lambda: any("devices" in file.path for file in daemons(desk)[0].open_files()))
    desk.state.rename(desk.home / "bin of the desktop")
    until(lambda: browser.act(targets["reject"]) != 204 or hook.poll() is not None)
    assert decision(hook) == "deny" and desk.decisions(1)[0]["summary"] == "ls"


# Terminals that stop


@pytest.fixture
def terminal():
    """The end that programs write to."""
    ours, theirs = os.openpty()
    with open(ours, "rb", 0), open(theirs, "wb", 0) as terminal:
        yield terminal


def test_an_outlet_keeps_the_latest_texts_for_a_reader_that_has_stopped():
    reading, writing = os.pipe()
    outlet, texts = Outlet(writing), [f"{number:01000}\n" for number in range(5 * MOST_WAITING)]
    for text in texts:
        outlet.write(text)
    with open(reading) as pipe:
        read = list(iter(pipe.readline, texts[-1]))
    outlet.close()
    os.close(writing)
    assert len(read) < 2 * MOST_WAITING and read[1 - MOST_WAITING :] == texts[-MOST_WAITING:-1]


@pytest.mark.slow
@on_a_real_desk
def test_a_daemon_goes_on_while_its_terminal_is_stopped(desk, terminal):
    daemon = desk.daemon(stdout=terminal, stderr=terminal)
    termios.tcflow(terminal, termios.TCOOFF)
    pad = desk.pad()
    hook = desk.request("codex", "ls")
    pad.approve(1)
    assert decision(hook) == "allow"
    assert desk.run("restart").returncode == desk.run("quit").returncode == 0
    assert daemon.wait(PATIENCE) == 0


@pytest.mark.slow
@on_a_real_desk
def test_a_virtual_pad_that_cannot_be_drawn_takes_no_keys_and_holds_up_nothing(desk):
    terminal = Terminal(desk, "cuelight", "daemon", "--virtual")
    desk.surface("launchpad-mini-mk3")
    desk.hook("codex", "UserPromptSubmit")
    terminal.insist("1", lambda: desk.row(scene=1)["selected"])
    with open(os.open(terminal.ask("pane_tty"), os.O_WRONLY | os.O_NOCTTY), "wb") as output:
        termios.tcflow(output, termios.TCOOFF)
        hook = desk.request("codex", "ls")
        until(lambda: desk.row(asking="ls", selected=True)["waiting_seconds"] > 1)
        terminal.keys("a")
        assert not within(0.5, lambda: hook.poll() is not None)
        termios.tcflow(output, termios.TCOON)
    terminal.insist("r", lambda: hook.poll() is not None)
    assert decision(hook) == "deny"


@pytest.mark.slow
@on_a_real_desk
def test_a_launcher_goes_on_while_its_terminal_is_stopped(desk, daemon, terminal):
    desk.script("claude", "exec sleep 600")
    termios.tcflow(terminal, termios.TCOOFF)
    desk.spawn("cuelight", "claude", "--label", "titled", stdout=terminal)
    desk.row(label="titled")
    desk.run("restart")
    desk.row(label="titled")
