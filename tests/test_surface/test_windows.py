"""The MIDI process as a Windows program, under Wine, and the ways in which WSL reaches Windows."""

import json
import select
import shlex
import shutil
import subprocess
import sys

import psutil
import pytest

from hooks.processes import is_alive
from scenes.grid.presses import HOLD
from tests.rig.desk import ROOT, decision
from tests.rig.other_program import OtherProgram
from tests.rig.users import ClaudeUser
from tests.rig.waiting import until, within
from tests.rig.wine import use_windows, windows_python, wine_prefix

pytestmark = pytest.mark.midi

YES, DAY = (5, 1), 86_400
WSL = {"WSL_DISTRO_NAME": "Debian"}


@pytest.fixture(scope="module")
def wine():
    with wine_prefix() as words:
        yield words


def midi_check(desk, env=None):
    checks = json.loads(desk.run("doctor", "--json", env=env).stdout)["checks"]
    return next(check for check in checks if check["name"] == "midi")


@pytest.mark.agent
def test_the_real_claude_code_is_approved(desk, wine):
    use_windows(desk, wine, clock_ahead=400 * DAY)
    desk.daemon()
    pad, user = desk.pad(), ClaudeUser(desk).launch()
    assert "python.exe" in desk.midi_process().cmdline()[0]
    user.submit("mock:bash touch yes")
    user.terminal.shows(user.dialog)
    pad.approve(1)
    desk.row(unread=True, message="Done.")
    assert [path.name for path in desk.project.iterdir()] == ["yes"]


@pytest.mark.parametrize("clock_ahead", [-30 * DAY, 30 * DAY])
def test_one_finger_and_the_hold_need_no_shared_clock(desk, wine, clock_ahead):
    use_windows(desk, wine, clock_ahead=clock_ahead)
    desk.daemon()
    pad, hook = desk.pad(), desk.request("codex", "ls")
    pad.lit(YES)
    for velocity in 127, 0:  # Both fingers are in one write, so that a busy machine cannot part them.
        pad.device.emit(b"".join(bytes([*pad.device.address(place), velocity]) for place in (YES, (4, 1))))
    pad.reject(1)
    assert decision(hook) == "deny"
    hook = desk.request("codex", "rm -rf build")
    until(lambda: (led := pad.led(YES)) and led.motion == "pulse")
    pad.tap(YES, HOLD / 2)
    pad.reject(1)
    assert decision(hook) == "deny"
    hook = desk.request("codex", "rm -rf dist")
    pad.approve(1, hold=True)
    assert decision(hook) == "allow"


@pytest.mark.parametrize("fault", ["kill", "suspend"])
def test_a_dead_or_frozen_daemon_leaves_a_dark_device(desk, wine, fault):
    use_windows(desk, wine)
    daemon, pad = desk.daemon(), desk.pad()
    desk.hook("codex", "UserPromptSubmit")
    pad.shows(1, "running")
    midi = desk.midi_process()
    getattr(psutil.Process(daemon.pid), fault)()
    until(lambda: not (pad.device.picture or pad.device.taken or is_alive(midi)))


def test_one_owner_a_yield_and_a_release(desk, wine):
    use_windows(desk, wine)
    desk.daemon()
    pad, other = desk.pad(), ["--socket", desk.home / "other.sock"]
    desk.spawn("cuelight", "daemon", *other)
    until(lambda: "another Cuelight is using it" in desk.run("status", *other).stdout)
    desk.run("quit", *other)
    assert desk.run("doctor").returncode == 0
    OtherProgram(pad.device).take()
    until(lambda: desk.status()["yielded"])
    desk.run("reclaim")
    desk.surface("launchpad-mini-mk3")
    desk.run("release")
    until(lambda: pad.device.layout == pad.device.SESSION)


def test_a_port_that_another_program_holds_is_taken_when_it_lets_go(desk, wine):
    use_windows(desk, wine)
    pad = desk.pad(wait=False)
    with desk.hold_port(pad):
        assert "in use by another program" in desk.run("doctor").stdout
        desk.daemon()
        until(lambda: "in use by another program" in str(desk.status()["problems"]))
    desk.surface("launchpad-mini-mk3")


def test_ports_monitor_and_the_guided_test_go_through_it(desk, wine):
    use_windows(desk, wine, clock_ahead=-DAY)
    pad = desk.pad(wait=False)
    assert "← launchpad-mini-mk3" in desk.run("ports").stdout
    monitor = desk.spawn("cuelight", "monitor")
    assert "listening" in monitor.stderr.readline()
    # A stall replaces the MIDI process, and a tap in between is not heard.
    until(lambda: pad.tap((7, 0)) or select.select([monitor.stdout], [], [], 0.2)[0])
    until(lambda: "Stop: press" in monitor.stdout.readline())
    monitor.terminate()
    monitor.wait()
    guide = desk.spawn("cuelight", "profile", "test")
    guide.stdin.write("y\ny\n")
    guide.stdin.flush()
    until(lambda: "(Approve)" in guide.stdout.readline())
    until(lambda: set(pad.device.picture) == {(0, 0)})
    until(lambda: pad.tap((0, 0)) or within(2, lambda: set(pad.device.picture) == {(1, 0)}))


def test_the_real_library_lists_the_ports_of_windows(desk, wine):
    use_windows(desk, wine)
    check = midi_check(desk, env={"MIDO_BACKEND": ""})
    assert (check["level"], check["detail"]) == ("ok", "Windows")
    desk.settings(f"{(desk.config / 'settings.toml').read_text()}\ndevice = 'pad'")
    desk.daemon(env={"MIDO_BACKEND": ""})
    until(lambda: "0 devices fit" in str(desk.status()["problems"]), explain=desk.daemon_log)


def test_native_windows_is_refused_in_one_line(desk, wine):
    command = [*windows_python(desk, wine), "-m", "cuelight", "status"]
    done = subprocess.run(command, env=desk.env, cwd=desk.project, input="", capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "WSL" in done.stderr


def test_a_python_that_is_missing_bare_or_of_another_version_gets_one_line(desk, wine):
    older = desk.home / "older"
    for package in "cuelight", "scenes", "surface":
        shutil.copytree(ROOT / package, older / package)
    (older / "cuelight/__init__.py").write_text('__version__ = "0.0.1"\n')
    desk.daemon()
    for words, line in (
        (["py.exe"], "`py.exe` cannot be started (No such file or directory)"),
        (windows_python(desk, wine, cuelight=None), "does not have Cuelight"),
        (windows_python(desk, wine, cuelight=older), "has another version of Cuelight"),
        (["echo", "hello"], "is not Python 3.11 or later"),
    ):
        desk.change_settings(f"midi_python = {json.dumps(words)}")
        done = desk.run("ports")
        assert (done.returncode, done.stderr.count("\n")) == (1, 1) and line in done.stderr
        until(lambda: line in str(desk.status()["problems"]), explain=desk.daemon_log)  # noqa: B023


def test_under_wsl_doctor_lists_only_the_steps_that_are_left(desk):
    env = WSL | {"MIDO_BACKEND": "mido.backends.rtmidi/WINDOWS_MM"}  # Linux has no such MIDI system.
    desk.script("wslpath", r"printf '%s\n' 'W:\cuelight'")
    steps = ["winget.exe install", r"py.exe -m pip install --force-reinstall 'W:\cuelight'", '= ["py.exe"]']

    def left():
        fix = midi_check(desk, env)["fix"]
        return [step for step in steps if step in fix]

    assert left() == steps
    desk.script("py.exe", "echo \"No module named 'surface'\" >&2; exit 1")
    assert left() == steps[1:]
    desk.script("py.exe", f'MIDO_BACKEND=socket_midi exec {shlex.quote(sys.executable)} "$@"')
    assert left() == steps[2:]
    desk.settings('midi_python = ["py.exe"]')
    assert midi_check(desk, env)["level"] == "ok"


def test_under_wsl_the_pad_opens_in_windows_with_no_link_among_the_arguments(desk):
    desk.settings("web.port = 0")
    desk.script("wslpath", 'echo "W:$2"')
    desk.script("explorer.exe", f'echo "$@" > {desk.home}/opened; exit 1')
    done = desk.type("pad", env=WSL | {"DISPLAY": ":0"})
    opened = (desk.home / "opened").read_text().strip()
    code = done.stdout.partition("#")[2].split()[0]
    assert done.returncode == 0 and opened.startswith("W:") and code not in opened
    with open(opened.removeprefix("W:")) as page:
        assert code in page.read()
