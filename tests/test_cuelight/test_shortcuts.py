"""The quick ways into launchers and status bars must do just what the ordinary commands do."""

import sys
from contextlib import suppress
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.main import get_command

from cuelight.cli import app
from cuelight.launch import launcher
from cuelight.launch.shortcut import read_agent, read_script, read_task
from hooks.registry import KINDS

SLOW_TO_LOAD = {"anyio", "asyncio", "msgspec", "psutil", "typer"}
COMMAND = get_command(app)
WORDS = [
    *(
        "--label",
        "--label=a",
        "--label=",
        "--socket",
        "--socket=/s",
        "--approval-timeout",
        "--approval-timeout=0",
    ),
    *("--progress", "--no-progress", "--mcp", "--no-mcp", "--mcp=1", "--no-terminal-title", "--hooks"),
    *("--help", "--", "-", "-p", "--resume", "5", "86401", "word", ""),
]


def by_typer(command, words):
    """What the ordinary command would launch, or None."""
    launched = []

    def note(*arguments, **options):
        launched.append((arguments[-1], chosen(options)))

    with pytest.MonkeyPatch.context() as patch, suppress(SystemExit):
        patch.setattr(launcher, "launch_agent", note)
        patch.setattr(launcher, "launch_script", note)
        patch.setattr(launcher, "launch_task", note)
        COMMAND.main([command, *words], prog_name="cuelight")
    return launched[0] if launched else None


def chosen(options):
    return {name: value for name, value in options.items() if value is not None}


@given(
    st.sampled_from(["run", "codex", "claude", "codex-exec"]), st.lists(st.sampled_from(WORDS), max_size=5)
)
def test_a_shortcut_reads_a_command_line_as_the_ordinary_command_does(command, words):
    if read := {"run": read_script, "codex-exec": read_task}.get(command, partial(read_agent, command))(
        words
    ):
        assert (read[0], chosen(read[1])) == by_typer(command, words)


@pytest.mark.parametrize("kind", KINDS)
def test_a_shortcut_knows_every_option_of_a_launcher(kind):
    for option in COMMAND.commands[kind].params:
        for name in [each for each in option.opts + option.secondary_opts if each.startswith("--")]:
            assert read_agent(kind, [name] if option.is_flag else [name, "5"])[0] == []


@pytest.mark.parametrize("launch", [*KINDS[1:], "codex --hooks", "codex-exec -", "run -- claude"])
def test_the_agent_has_its_row_and_starts_before_the_slow_libraries_load(desk, daemon, launch):
    desk.settings("progress = true\n")
    for kind in KINDS:
        desk.script(kind, "true")
    desk.run(*launch.split())  # the first launch after a change checks the settings
    desk.no_rows()
    spy = (
        "import subprocess, sys\n"
        "from cuelight.__main__ import main\n"
        "def before(event, arguments):\n"
        "    if event == 'subprocess.Popen':\n"
        "        print(*sys.modules, flush=True), input()\n"
        "sys.addaudithook(before), main()"
    )
    held = desk.spawn(sys.executable, "-c", spy, *launch.split())
    assert SLOW_TO_LOAD & set(held.stdout.readline().split()) == set()
    assert desk.row(leased=True)
    held.communicate("\n")
    assert held.returncode == 0


def test_a_launcher_follows_each_change_of_the_settings(desk, daemon):
    desk.script("claude", 'echo "$CLAUDE_CODE_ENABLE_TODO_TOOLS"')
    for text, printed, complains in [
        ("progress = true ", "1\n", False),
        ("progress = false", "\n", False),
        ("progres = true  ", "\n", True),
        ("progress = true ", "1\n", False),
    ]:
        desk.settings(text)
        for _ in range(2):
            done = desk.run("claude")
            assert (done.stdout, "did you mean progress" in done.stderr) == (printed, complains)


@pytest.mark.parametrize("option", ["--line", "--tmux"])
@pytest.mark.parametrize("variables", [{}, {"TMUX": "/t,1,0"}, {"LANG": "C", "PYTHONUTF8": "0"}])
def test_a_bar_gets_the_line_of_the_ordinary_command_and_loads_no_library(desk, daemon, option, variables):
    desk.run("report", "error", "--id", "#[é]#x")
    desk.run("report", "running", "--id", "other")
    quick = desk.run("status", option, env=variables | {"PYTHONPROFILEIMPORTTIME": "1"})
    ordinary = desk.run("status", option, f"--socket={desk.socket}", env=variables)
    assert quick.stdout == ordinary.stdout and "1 run" in quick.stdout
    loaded = {line.rpartition("|")[2].strip() for line in quick.stderr.splitlines()}
    assert "cuelight.status.bar" in loaded and not loaded & {*SLOW_TO_LOAD, "platformdirs"}


@pytest.mark.parametrize("has_variable", [True, False])
def test_a_bar_looks_for_the_socket_where_the_daemon_puts_it(desk, has_variable):
    both = "from cuelight import paths, status_bar; print(paths.socket_path(None), status_bar.usual_socket())"
    variables = {} if has_variable else {"XDG_RUNTIME_DIR": "", "TMPDIR": str(desk.home)}
    daemons, bars = desk.spawn(sys.executable, "-c", both, env=variables).communicate()[0].split()
    assert daemons == bars


def test_help_lists_every_command_once_under_a_task(desk):
    text = desk.run("--help").stdout
    listed = [
        line.split()[0]
        for line in text.partition("Get started:")[2].splitlines()
        if line[:3].strip(" ") and line[0] == " "
    ]
    assert sorted(listed) == sorted(name for name, each in COMMAND.commands.items() if not each.hidden)
    assert text.index("Start an agent:") < text.index("  codex-exec") < text.index("See what is happening:")
