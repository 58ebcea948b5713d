"""Settings, status and the daemon's own life, from the command line."""

import json

import pytest

from cuelight import __version__
from tests.rig.commands import run_here
from tests.rig.tmux import Terminal
from tests.rig.waiting import until


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('cues = [" "]', "cues[0]: expected text in quotes that is not blank"),
        ("aproval_timeout = 5", "aproval_timeout: unknown key; did you mean approval_timeout?"),
        ('dim_after = "5m"', "dim_after: expected a number, got text in quotes"),
        ("[web]\nport = 70000", "web.port: expected a whole number <= 65535"),
        ("format = 9", "format: 9 is newer than this Cuelight reads; upgrade Cuelight"),
        ("hold = [", "not valid TOML"),
    ],
)
def test_bad_settings_get_one_line(desk, text, message):
    desk.settings(text)
    done = run_here(desk, "daemon")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert done.stderr.startswith(f"cuelight: {desk.config}/settings.toml: {message}")


def test_one_daemon_owns_a_private_socket(desk, daemon):
    assert run_here(desk, "daemon").returncode == 3
    assert [path.stat().st_mode & 0o777 for path in (desk.socket, desk.socket.parent)] == [0o600, 0o700]
    assert desk.status()["version"] == 1
    desk.socket.chmod(0o666)
    assert f"chmod 600 {desk.socket}" in run_here(desk, "doctor").stdout


def test_a_socket_path_that_cannot_be_used_loses_nothing(desk):
    (desk.project / "notes").write_text("mine")
    assert "is not a socket" in run_here(desk, "daemon", "--socket", "notes").stderr
    assert (desk.project / "notes").read_text() == "mine"
    assert "over 103 bytes" in run_here(desk, "daemon", "--socket", "x" * 100).stderr


def test_with_no_midi_system_the_daemon_says_so_once_and_carries_on(desk):
    desk.daemon(env={"MIDO_BACKEND": "no_such_backend"})
    until(lambda: "No MIDI system" in desk.daemon_log())
    assert run_here(desk, "report", "idle", "--id", "x").returncode == 0
    assert desk.daemon_log().count("No MIDI system") == 1
    assert run_here(desk, "doctor", env={"MIDO_BACKEND": "no_such_backend"}).returncode == 1


def test_a_terminal_that_is_not_utf8_gets_escapes(desk):
    desk.run("report", "error", "--id", "café")
    assert desk.run("status", "--line", env={"PYTHONIOENCODING": "ascii"}).stdout == "S1 caf\\xe9 error\n"


def test_status_in_its_forms(desk, pad):
    desk.hook("codex", "UserPromptSubmit", "0199-aaaaaa")
    desk.request("claude", "make", "0199-bbbbbb")
    desk.row(asking="make")
    assert run_here(desk, "status", "--line").stdout == "S2 0199-bbbbbb waiting for approval | 1 running\n"
    row = json.loads(run_here(desk, "status", "--json").stdout)["sessions"][1]
    assert (row["accent"], row["requests"][0]["summary"]) == ("MAGENTA", "make")

    watching = Terminal(desk, "cuelight", "status", "--watch")
    plain = Terminal(desk, "env", "NO_COLOR=1", "cuelight", "status")
    for terminal, coloured in (watching, True), (plain, False):
        terminal.shows("Bash: make")
        assert ("[38;" in terminal.tmux("capture-pane", "-pe", "-t", terminal.name)) == coloured
    run_here(desk, "quit")
    watching.shows("no daemon at")


def test_lights_dim_when_idle_and_wake_for_a_request(desk):
    desk.settings("dim_after = 1")
    desk.daemon()
    pad = desk.pad()
    desk.hook("codex", "UserPromptSubmit")
    until(lambda: pad.lit((0, 1)).level == "dim")
    desk.request("codex", "ls", "other")
    until(lambda: pad.lit((0, 1)).level == "bright")


def test_version_and_completion(desk):
    assert run_here(desk, "--version").stdout == f"cuelight {__version__}\n"
    asking = {"_CUELIGHT_COMPLETE": "complete_bash", "COMP_WORDS": "cuelight cod", "COMP_CWORD": "1"}
    assert desk.run(env=asking).stdout.split() == ["codex", "codex-exec"]
    asking |= {"COMP_WORDS": "cuelight codex --ho", "COMP_CWORD": "2"}
    assert desk.run(env=asking).stdout.split() == ["--hooks"]


def test_profile_commands(desk):
    (desk.config / "profiles").mkdir(parents=True)
    (desk.config / "profiles/mine.toml").write_text('format = 1\nextends = "launchpad-y"')
    listed = run_here(desk, "profile", "list")
    assert len(listed.stdout.splitlines()) == 9 and "did you mean launchpad-" in listed.stderr
    assert run_here(desk, "profile", "check").returncode == 1
    assert run_here(desk, "profile", "check", "launchpad-x").returncode == 0
    assert "stop: CC 111" in run_here(desk, "profile", "show", "launchpad-s").stdout
    assert (
        "not what `cuelight ports --json` prints" in run_here(desk, "profile", "match", "-", input="[").stderr
    )
