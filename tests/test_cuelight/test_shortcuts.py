"""Launchers and the everyday commands start without the slow libraries, and lose nothing by that."""

import inspect
import pkgutil
import re
import sys
from unittest.mock import patch

import pytest
from typer.main import get_command

from cuelight import paths
from cuelight.cli import app
from cuelight.commands.everyday import COMMANDS
from cuelight.daemon.reading import MOST_DRAWN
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


def loaded_by(done):
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize(
    ("command", "needs"),
    [
        ("status", set()),
        ("status --json", set()),
        ("report running --id job --progress 1/2", set()),
        ("log -n 20", {"msgspec"}),
        ("ask Deploy?", {"msgspec"}),
        ("show job", {"msgspec", "rich"}),
    ],
)
def test_a_command_loads_only_the_libraries_that_it_needs(desk, daemon, command, needs):
    run_here(desk, "report", "running", "--id", "job")
    loaded = loaded_by(desk.run(*command.split(), env={"PYTHONPROFILEIMPORTTIME": "1"}))
    assert "cuelight.running" in loaded and loaded & {*SLOW_TO_LOAD, "rich"} == needs


def test_the_daemon_draws_the_status_only_where_the_command_would_draw_the_same(desk, daemon):
    def status(**variables):
        done = desk.run("status", env=variables | {"PYTHONPROFILEIMPORTTIME": "1"})
        return re.sub(r"\d+s\b", "", done.stdout), "rich" in loaded_by(done)

    run_here(desk, "report", "error", "--id", "[bold]é", "--message", "word " * 400)
    for variables in {}, {"FORCE_COLOR": "1", "TERM": "xterm-256color"}:
        by_the_daemon, by_the_command = status(**variables), status(**variables, TZ="ELSEWHERE-11:11")
        assert (by_the_daemon[1], by_the_command[1]) == (False, True)
        assert by_the_daemon[0] == by_the_command[0] and "[bold]é" in by_the_daemon[0]
        assert ("\x1b[38;5;" in by_the_daemon[0]) == bool(variables)
    for number in range(MOST_DRAWN):
        run_here(desk, "report", "idle", "--id", f"job-{number}")
    text, is_by_the_command = status()
    assert is_by_the_command and f"job-{number}" in text


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_each_function_takes_the_options_of_its_table(command):
    parameters = list(inspect.signature(pkgutil.resolve_name(command.runs)).parameters)
    assert sorted(parameters[bool(command.argument) :]) == sorted(option.key for option in command.options)


@pytest.mark.parametrize(
    ("line", "mistake"),
    [
        ("report --mesage x", "there is no option --mesage (did you mean --message?)"),
        ("report idle --id", "--id needs a value"),
        ("report idle busy --id x", "'busy' is a word too many"),
        ("status now", "'now' is a word too many"),
        ("status --json=yes", "--json takes no value"),
        ("log -n many", "--lines takes a whole number from 0 up"),
        ("log -fx", "there is no option -x"),
        ("recap --since 2", "--since: give a time such as 45m, 2h or 7d"),
    ],
)
def test_a_misused_command_says_what_is_wrong(desk, line, mistake):
    done = run_here(desk, *line.split())
    assert (done.returncode, done.stderr) == (
        2,
        f"cuelight: {mistake}; see `cuelight {line.split()[0]} --help`\n",
    )


def test_options_go_anywhere_and_their_values_may_start_with_a_dash():
    line = COMMANDS["ask"].parse(["--option", "-a", "--label=x=y", "--option=--", "--typed", "--", "--help"])
    given = {option.key: value for option, value in line.given.items() if option.key != "socket"}
    assert (given, line.arguments) == ({"options": ["-a", "--"], "label": "x=y", "typed": True}, ["--help"])
    assert not line.wants_help


def test_a_bar_gets_the_line_of_the_ordinary_command_and_loads_no_library(desk, daemon):
    run_here(desk, "report", "error", "--id", "#[é]#x")
    run_here(desk, "report", "running", "--id", "other")
    for option in "--line", "--tmux":
        for variables in {}, {"TMUX": "/t,1,0"}, {"LANG": "C", "PYTHONUTF8": "0"}:
            quick = desk.run("status", option, env=variables | {"PYTHONPROFILEIMPORTTIME": "1"})
            with patch("cuelight.protocol.shortcut.ask", side_effect=TimeoutError):
                ordinary = run_here(desk, "status", option, env=variables)
            assert quick.stdout == ordinary.stdout and "1 run" in quick.stdout
            loaded = loaded_by(quick)
            assert "cuelight.status.command" in loaded and not loaded & {*SLOW_TO_LOAD, "platformdirs"}


def test_the_key_for_next_loads_no_library(desk, daemon):
    done = desk.type("next", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = loaded_by(done)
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
    listed += text.rpartition(": ")[2].rstrip(".\n").split(", ")
    assert sorted(listed) == sorted(name for name, each in COMMAND.commands.items() if not each.hidden)
    assert text.index("Start an agent:") < text.index("  codex-exec") < text.index("See what is happening:")
