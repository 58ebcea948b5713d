"""The real daemon and its MIDI process, beside a second program at the same device."""

import json
import select
import sys
import time

import pytest

from hooks.processes import is_alive
from scenes.board.attendance import GRACE_IF_HIDDEN
from tests.rig.desk import decision
from tests.rig.other_program import OtherProgram
from tests.rig.waiting import until

pytestmark = pytest.mark.slow

MINI, YES = "launchpad-mini-mk3", (5, 1)


def has_yielded(desk):
    until(lambda: desk.status()["yielded"] and not desk.surfaces(), explain=desk.daemon_log)


def has_looked_again(desk):
    """Another device is found only by a finder that has also seen this one."""
    other = desk.pad("launchpad-s")
    other.unplug()
    until(lambda: "launchpad-s" not in desk.surfaces())


def test_a_yielded_device_hears_nothing_from_this_daemon_or_the_next_until_it_is_reclaimed(desk, pad):
    hook = desk.request("codex", "ls")
    pad.lit(YES)
    midi = desk.midi_process()
    OtherProgram(pad.device).take()
    has_yielded(desk)
    until(lambda: not is_alive(midi))  # which has closed its ports
    received = pad.device.received
    assert "left to another program; `cuelight reclaim`" in desk.run("status").stdout
    (check,) = [
        each for each in json.loads(desk.run("doctor", "--json").stdout)["checks"] if each["name"] == "device"
    ]
    assert check["level"] == "note" and "reclaim" in check["fix"]
    has_looked_again(desk)
    assert pad.device.received == received and hook.poll() is None

    desk.run("reclaim")
    pad.approve(1)
    assert decision(hook) == "allow" and desk.status()["problems"] == []

    OtherProgram(pad.device).take()
    has_yielded(desk)
    desk.run("quit")
    received = pad.device.received
    desk.run("run", "--", "true")
    has_looked_again(desk)
    assert pad.device.received == received


def test_requests_wait_through_a_release_and_are_approved_after_a_reclaim(desk, pad):
    hook = desk.request("codex", "ls")
    pad.lit(YES)
    assert "Released" in desk.run("release").stdout
    assert not desk.running("-m surface.midi")
    until(lambda: not (pad.device.taken or pad.device.picture))
    assert "`cuelight reclaim` takes them back" in desk.run("status").stdout
    asked = desk.spawn("cuelight", "ask", "Deploy?")
    desk.row(asking="Deploy?")
    assert decision(desk.request("codex", "pwd", "s2")) is None  # A new one does not hide its prompt.
    time.sleep(GRACE_IF_HIDDEN + 1)
    desk.run("reclaim")
    pad.approve(1)
    pad.approve(2)
    assert (decision(hook), asked.wait()) == ("allow", 0)


def test_a_release_outlasts_restarts_and_launchers(desk):
    pad = desk.pad(wait=False)
    assert desk.run("release").returncode == 0
    for command in ["run", "--", "true"], ["restart"]:
        desk.run(*command)
        until(lambda: desk.status()["released"])
    assert desk.run("doctor").returncode == 0
    desk.run("quit")
    assert pad.device.received == 0
    assert "No daemon" in desk.run("reclaim").stdout
    desk.daemon()
    desk.surface(MINI)


def test_another_machine_can_neither_release_nor_reclaim(desk, pad):
    for command in "release", "reclaim":
        assert desk.run(command, env={"CUELIGHT_HOST": "far"}).returncode == 1
    with desk.connect(type="reclaim", host="far") as link:
        assert json.loads(link.readline())["type"] == "error"
    assert desk.status()["released"] is False


def test_the_device_setting_names_one_unit(desk):
    pads = [desk.pad(model, wait=False) for model in (MINI, "launchpad-x")]
    lines = [line.strip() for line in desk.run("ports").stdout.splitlines() if "device = " in line]
    desk.settings(lines[1])
    desk.daemon()
    desk.surface("launchpad-x")
    assert pads[0].device.received == 0
    desk.change_settings("")
    until(lambda: len(desk.surfaces()) == 2)
    assert all(pad.device.readable in desk.run("status").stdout for pad in pads)
    desk.change_settings('device = "launchpad"')
    until(lambda: '2 devices fit the setting device = "launchpad"' in str(desk.status()["problems"]))
    until(lambda: not any(pad.device.taken for pad in pads))


def test_the_guided_test_records_what_a_device_says_when_its_mode_is_changed(desk):
    pad = desk.pad("launchpad-pro-mk1", wait=False)
    guide = desk.spawn("cuelight", "profile", "test")
    guide.stdin.write("y\n" * 4)
    guide.stdin.flush()
    report, last = "", None
    for line in guide.stdout:
        report += line
        if "Press the one lit" in line:
            (last,) = until(lambda: len(lit := set(pad.device.picture)) == 1 and lit - {last})  # noqa: B023
            pad.tap(last)
        elif "Do that now" in line:
            pad.lit((0, 0))
            pad.device.choose_layout(1)
    assert guide.wait() == 0
    assert report.endswith("change of mode: noticed\n  unasked F0 00 20 29 02 10 2F 01 F7\n")


def test_a_release_just_after_a_daw_has_come_does_not_undo_its_layout(desk, pad):
    received = pad.device.received
    until(lambda: pad.device.received > received, poll=0.001)  # The next probe is a second away.
    OtherProgram(pad.device).take()
    (desk.state / "devices-released").touch()
    until(lambda: desk.status()["released"])
    assert pad.device.layout == pad.device.SESSION


def test_a_request_outlasts_a_slow_start_after_a_reclaim(desk):
    desk.script(
        "slow", f'test -e {desk.home}/cold && sleep {GRACE_IF_HIDDEN + 0.5}; exec {sys.executable} "$@"'
    )
    desk.settings('midi_python = ["slow"]')
    desk.daemon()
    pad, hook = desk.pad(), desk.request("codex", "ls")
    pad.lit(YES)
    desk.run("release")
    until(lambda: not pad.device.taken)
    (desk.home / "cold").touch()
    desk.run("reclaim")
    pad.approve(1)
    assert decision(hook) == "allow"


def test_monitor_only_listens_to_a_released_device(desk):
    pad = desk.pad(wait=False)
    monitor = desk.spawn("cuelight", "monitor")
    assert "listening" in monitor.stderr.readline()
    until(lambda: pad.device.taken)
    desk.run("release")
    until(lambda: not pad.device.taken)
    until(lambda: pad.device.emit(b"\xb0\x07\x01") or select.select([monitor.stdout], [], [], 0.2)[0])
    assert not pad.device.taken
