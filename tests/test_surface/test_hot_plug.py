"""The daemon on real JACK ports, while devices come and go."""

import json
import operator
import re
import select
import signal
import time

import psutil
import pytest

from hooks.processes import is_alive
from surface.emulator.families import MODELS
from surface.midi.__main__ import PARENT_TIMEOUT
from tests.rig.desk import decision
from tests.rig.tmux import Terminal
from tests.rig.waiting import until

pytestmark = pytest.mark.midi

MINI = "launchpad-mini-mk3"


@pytest.fixture
def desk(jack_desk):
    return jack_desk


def test_devices_that_come_approve_and_go_leak_nothing(desk, daemon):
    process, used = psutil.Process(daemon.pid), []

    def resources():
        return process.num_fds(), process.num_threads(), len(process.children())

    for model in "launchpad-original", MINI, "apc-mini-mk2":
        pad = desk.pad(model)
        hook = desk.request("codex", "ls", model)
        pad.approve(desk.row(id=model)["scene"])
        assert decision(hook) == "allow"
        desk.hook("codex", "Interrupt", model)  # An end in mid-turn would be a death, which keeps its row.
        desk.hook("codex", "SessionEnd", model)
        until(lambda: not pad.device.picture)  # noqa: B023
        used = used or resources()
        pad.unplug()
        until(lambda: not desk.surfaces())
    until(lambda: all(map(operator.le, resources(), used)))


def test_an_unplug_hands_back_and_a_replug_repaints(desk, pad):
    hook = desk.request("codex", "ls")
    pad.lit((5, 1))
    pad.unplug()
    assert decision(hook) is None
    pad.plug()
    pad.shows(1, "waiting_for_approval")
    assert pad.device.taken and not pad.led((5, 1))
    pad.unplug()
    pad.plug()  # This is too quick for the port list to show it.
    pad.shows(1, "waiting_for_approval")


@pytest.mark.parametrize("model", [MINI, "launchpad-original"])
def test_a_device_that_has_lost_its_mode_during_a_sleep_is_set_up_again(desk, daemon, model):
    pad = desk.pad(model)
    desk.hook("codex", "UserPromptSubmit")
    pad.shows(1, "running")
    midi = desk.midi_process()
    for process in daemon, midi:
        process.send_signal(signal.SIGSTOP)
    until(lambda: midi.status() == psutil.STATUS_STOPPED)
    pad.device.power_on()
    time.sleep(PARENT_TIMEOUT)
    for process in daemon, midi:
        process.send_signal(signal.SIGCONT)
    pad.shows(1, "running")


def test_two_devices_share_a_board_through_a_flood(desk, pad):
    other = desk.pad("launchpad-pro-mk3")
    first = desk.request("codex", "one")
    other.lit((5, 1))
    second = desk.request("codex", "two")
    for message in [b"\xf8", b"\xa0\x56\x7f", b"\xd0\x7f"] * 50:
        other.device.emit(message)
    other.device.press((5, 1), velocity=5)
    other.device.release((5, 1))
    other.select(1)
    other.reject(1)
    pad.approve(1)
    assert (decision(first), decision(second)) == ("deny", "allow")


def test_unplugging_while_messages_arrive_leaves_the_daemon_and_other_devices_alone(desk, pad):
    hook, (surface,) = desk.request("codex", "ls"), desk.status()["surfaces"]
    for _ in range(3):
        other = desk.pad("launchpad-x")
        for _ in range(200):
            other.device.emit(b"\xa0\x56\x7f")
        other.unplug()
        until(lambda: desk.status()["surfaces"] == [surface])
    pad.approve(1)
    assert decision(hook) == "allow"


def test_ports_are_closed_by_ending_the_midi_process(desk, pad):
    first = desk.midi_process()
    pad.unplug()
    until(lambda: not is_alive(first) and desk.midi_process())
    assert "crashed" not in desk.daemon_log()


def test_a_second_daemon_keeps_off_a_held_device_and_its_doctor_says_so(desk, pad):
    other = ["--socket", desk.home / "other.sock"]
    desk.spawn("cuelight", "daemon", *other)
    until(lambda: "another Cuelight is using it" in desk.run("status", *other).stdout)
    done = desk.run("doctor", "--json", *other)
    (broken,) = [check for check in json.loads(done.stdout)["checks"] if check["level"] == "broken"]
    assert (done.returncode, broken["name"], bool(broken["fix"])) == (1, "device", True)
    assert desk.run("doctor").returncode == 0


def test_ports_and_match(desk):
    pad = desk.pad(wait=False)
    assert f"{pad.device.readable}  ← {MINI}" in desk.run("ports").stdout
    (found,) = json.loads(desk.run("profile", "match", "-", input=desk.run("ports", "--json").stdout).stdout)
    assert (found["profile"], found["output"]) == (MINI, "Launchpad Mini MK3 in:LPMiniMK3 MIDI In")
    assert pad.device.received == 0


def test_every_model_is_matched_by_its_jack_ports(desk):
    for model in MODELS:
        desk.pad(model, wait=False)
    listing = desk.run("ports").stdout
    assert sorted(re.findall(r"← (\S+)", listing)) == sorted([*MODELS] * 2), listing


def test_monitor_names_a_press_and_gives_the_device_back(desk):
    pad = desk.pad(wait=False)
    monitor = desk.spawn("cuelight", "monitor")
    assert "listening" in monitor.stderr.readline()
    until(lambda: pad.tap((7, 0)) or select.select([monitor.stdout], [], [], 0.2)[0])
    assert until(lambda: (line := monitor.stdout.readline()).endswith("press\n") and line).startswith(
        "B0 62 7F  Stop"
    )
    monitor.terminate()
    until(lambda: not pad.device.taken)


def test_monitor_hears_a_device_again_after_a_replug(desk):
    pad = desk.pad(wait=False)
    monitor = desk.spawn("cuelight", "monitor")
    assert "listening" in monitor.stderr.readline()
    first = desk.midi_process()
    pad.unplug()
    until(lambda: desk.midi_process() != first)
    desk.run("ports")  # it takes as long to list the ports as the new process does
    pad.plug()
    until(lambda: pad.tap((7, 0)) or select.select([monitor.stdout], [], [], 0.2)[0])
    assert "Stop" in monitor.stdout.readline()


def test_the_guided_test_goes_on_after_it_was_suspended(desk):
    pad = desk.pad(wait=False)
    guide = desk.spawn("cuelight", "profile", "test")
    pad.shows(2, "running")
    guide.send_signal(signal.SIGSTOP)
    until(lambda: not pad.device.taken)
    guide.send_signal(signal.SIGCONT)
    pad.shows(2, "running")


def test_the_guided_test_reports_a_wrong_control_and_nothing_personal(desk):
    pad = desk.pad(wait=False)
    guide = desk.spawn("cuelight", "profile", "test")
    guide.stdin.write("y\nYes\ny\nn\n")
    guide.stdin.flush()
    report, last = "", None
    for line in guide.stdout:
        report += line
        if "Press the one lit" in line:
            (last,) = until(lambda: len(lit := set(pad.device.picture)) == 1 and lit - {last})  # noqa: B023
            pad.tap((2, 2) if "(Retry)" in line else last)
    assert guide.wait() == 1
    assert "Retry: arrived as row 2 pad 3\nStop: ok" in report and "given back: ok" in report
    assert str(desk.home) not in report and "LPMini" not in report


def test_the_emulator_command_is_a_device_like_any_other(desk, daemon):
    terminal = Terminal(desk, "cuelight", "emulator", "--profile", "launchpad-x")
    desk.surface("launchpad-x")
    hook = desk.request("codex", "ls")
    until(lambda: terminal.screen().count("███") == 5, explain=terminal.screen)
    until(lambda: desk.presses() or terminal.click(7, 1), poll=1)  # A stall drops a click.
    assert decision(hook) == "deny"


def test_commands_that_look_at_the_ports_leave_a_pending_request_alone(desk, pad):
    hook = desk.request("codex", "ls", timeout=600)
    pad.lit((5, 1))
    for command in "ports", "doctor", "ports":
        desk.run(command)
    pad.approve(1)
    assert decision(hook) == "allow" and "is gone" not in desk.daemon_log()
