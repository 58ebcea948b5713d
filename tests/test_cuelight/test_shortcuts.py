"""Launchers and status bars start without the slow libraries, and lose nothing by that."""

import sys

import pytest
from typer.main import get_command

from cuelight import paths
from cuelight.cli import app
from cuelight.launch.preferences import load_preferences
from cuelight.protocol.shortcut import usual_socket
from hooks.registry import KINDS
from tests.rig.commands import at, run_here

SLOW_TO_LOAD = {"anyio", "asyncio", "msgspec", "psutil", "typer"}
COMMAND = get_command(app)


def test_the_agent_has_its_row_and_starts_before_the_slow_libraries_load(desk, daemon):
    desk.settings("progress = true\n")
    for kind in KINDS:
        desk.script(kind, 'echo "$CLAUDE_CODE_ENABLE_TODO_TOOLS"')
    assert desk.run("claude").stdout == "1\n"  # The first launch after a change checks the settings.
    spy = (
        "import subprocess, sys\n"
        "from cuelight.__main__ import main\n"
        "def before(event, arguments):\n"
        "    if event == 'subprocess.Popen':\n"
        "        print(*sys.modules, flush=True), input()\n"
        "sys.addaudithook(before), main()"
    )
    for launch in *KINDS[1:], "codex --hooks", "codex-exec -", "run -- claude":
        command, *words = launch.split()
        held = desk.spawn(sys.executable, "-c", spy, command, "--label", command, *words)
        loaded = set(held.stdout.readline().split())
        assert "cuelight.launch.launcher" in loaded and SLOW_TO_LOAD & loaded == set(), launch
        assert desk.row(leased=True, label=command)
        held.communicate("\n")
        assert held.returncode == 0, launch


def test_a_launcher_follows_each_change_of_the_settings(desk):
    for text, progress, complains in [
        ("progress = true ", True, False),
        ("progress = false", False, False),
        ("progres = true   ", False, True),
        ("progress = true ", True, False),
    ]:
        desk.settings(text)
        for _ in range(2):
            complaints = []
            with at(desk):
                assert load_preferences(complaints.append).progress == progress
            assert ("did you mean progress" in str(complaints)) == complains


def test_a_bar_gets_the_line_of_the_ordinary_command_and_loads_no_library(desk, daemon):
    run_here(desk, "report", "error", "--id", "#[é]#x")
    run_here(desk, "report", "running", "--id", "other")
    for option in "--line", "--tmux":
        for variables in {}, {"TMUX": "/t,1,0"}, {"LANG": "C", "PYTHONUTF8": "0"}:
            quick = desk.run("status", option, env=variables | {"PYTHONPROFILEIMPORTTIME": "1"})
            ordinary = run_here(desk, "status", option, f"--socket={desk.socket}", env=variables)
            assert quick.stdout == ordinary.stdout and "1 run" in quick.stdout
            loaded = {line.rpartition("|")[2].strip() for line in quick.stderr.splitlines()}
            assert "cuelight.status.command" in loaded and not loaded & {*SLOW_TO_LOAD, "platformdirs"}


def test_the_key_for_next_loads_no_library(desk, daemon):
    done = desk.type("next", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, done.stdout) == (0, "")
    assert "cuelight.commands.next_key" in loaded and not loaded & {*SLOW_TO_LOAD, "platformdirs"}


@pytest.mark.parametrize("has_variable", [True, False])
def test_a_bar_looks_for_the_socket_where_the_daemon_puts_it(desk, has_variable, mocker):
    mocker.patch("tempfile.tempdir", None)  # Python remembers the first that it finds.
    with at(desk, {} if has_variable else {"XDG_RUNTIME_DIR": "", "TMPDIR": str(desk.home)}):
        assert str(paths.socket_path(None)) == usual_socket()


def test_help_lists_every_command_once_under_a_task(desk):
    text = run_here(desk, "--help").stdout
    listed = [
        line.split()[0]
        for line in text.partition("Get started:")[2].splitlines()
        if line[:3].strip(" ") and line[0] == " "
    ]
    assert sorted(listed) == sorted(name for name, each in COMMAND.commands.items() if not each.hidden)
    assert text.index("Start an agent:") < text.index("  codex-exec") < text.index("See what is happening:")
