"""The daemon and its MIDI process, while either is busy, stopped or killed."""

import json
import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from hooks.processes import is_alive
from scenes.grid.presses import HOLD
from tests.rig.desk import decision
from tests.rig.waiting import until

pytestmark = pytest.mark.slow

YES = (5, 1)


@contextmanager
def stopped(process):
    process.suspend()
    until(lambda: process.status() == psutil.STATUS_STOPPED, poll=0.001)
    yield
    process.resume()


def test_a_tap_is_no_hold_though_the_loop_is_busy_between_contact_and_release(desk):
    busy = desk.home / "busy"
    busy.mkdir()
    (busy / "sitecustomize.py").write_text(Path(__file__).with_name("busy_loop.py").read_text())
    desk.daemon(env={"PYTHONPATH": f"{busy}:{desk.env['PYTHONPATH']}"})
    pad, hook = desk.pad(), desk.request("codex", "rm -rf build")
    pad.lit(YES)
    pad.tap(YES, 0.06)
    pad.reject(1)
    assert decision(hook) == "deny"


def test_a_tap_is_no_hold_though_the_midi_process_is_stopped_between_contact_and_release(desk, pad):
    hook = desk.request("codex", "rm -rf build")
    pad.select(1)
    pad.lit(YES)
    pad.device.press(YES)
    pad.dark((0, 0))  # the rail's Approve, which shows that the contact has been heard
    with stopped(desk.midi_process()):
        pad.device.release(YES)
        time.sleep(HOLD)
    pad.reject(1)
    assert decision(hook) == "deny"


@pytest.mark.parametrize("fault", ["kill", "suspend"])
def test_a_dead_or_frozen_daemon_leaves_a_dark_device(desk, daemon, pad, fault):
    desk.hook("codex", "UserPromptSubmit")
    pad.shows(1, "running")
    midi = desk.midi_process()
    getattr(psutil.Process(daemon.pid), fault)()
    until(lambda: not (pad.device.picture or pad.device.taken or is_alive(midi)))
    if fault == "suspend":
        psutil.Process(daemon.pid).resume()
        pad.shows(1, "running")


@pytest.mark.parametrize("fault", ["kill", "suspend"])
def test_a_dead_or_frozen_midi_process_is_replaced(desk, pad, fault):
    hook = desk.request("codex", "ls", timeout=600)
    pad.lit(YES)
    getattr(desk.midi_process(), fault)()
    until(lambda: desk.daemon_log().count("is connected") == 2)
    desk.hook("codex", "UserPromptSubmit", "s2")
    pad.select(2)  # row 1's lights may be left from the old process, but only the new one can light row 2
    pad.approve(1)
    assert decision(hook) == "allow"


def test_a_device_counts_as_present_while_it_is_being_reopened_but_not_for_ever(desk, pad):
    (desk.home / "abort").touch()  # the MIDI process dies at its next look at the ports, as do later ones
    until(lambda: not desk.surfaces())
    hook = desk.request("codex", "ls", timeout=600)
    assert desk.row(asking="ls")["requests"][0]["seconds_left"] > 500
    assert decision(hook) is None


def test_commands_and_the_daemon_survive_a_library_that_aborts(desk):
    (desk.home / "abort").touch()
    for command in "ports", "monitor":
        done = desk.run(command)
        assert done.returncode == 1 and "crashed (Aborted): error creating OS-X MIDI client" in done.stderr
    checks = {check["name"]: check for check in json.loads(desk.run("doctor", "--json").stdout)["checks"]}
    assert checks["midi"]["level"] == "broken" and "claude" in checks
    desk.daemon()
    until(lambda: "crashed" in str(desk.status()["problems"]))
    (desk.home / "abort").unlink()
    desk.pad()
    assert desk.status()["problems"] == [] and desk.daemon_log().count("crashed") == 1


def test_a_device_has_one_owner_whatever_the_environment(desk, pad):
    elsewhere = {name: str(desk.home / "other") for name in ("XDG_RUNTIME_DIR", "XDG_STATE_HOME", "TMPDIR")}
    (desk.home / "other").mkdir(mode=0o700)
    desk.spawn("cuelight", "daemon", env=elsewhere)
    until(lambda: "another Cuelight is using it" in desk.run("status", env=elsewhere).stdout)
    hook = desk.request("codex", "ls")
    asked = desk.run("ask", "Also this?", env=elsewhere)
    pad.approve(1)
    assert (decision(hook), asked.returncode) == ("allow", 3)


def test_a_replugged_device_is_lit_though_the_runtime_folder_has_gone(desk):
    desk.socket = desk.home / "agents.sock"
    desk.daemon("--socket", desk.socket)
    pad = desk.pad()
    desk.hook("codex", "UserPromptSubmit")
    shutil.rmtree(desk.env["XDG_RUNTIME_DIR"])
    pad.unplug()
    until(lambda: not desk.surfaces())
    pad.plug().shows(1, "running")
