"""A launcher under an alias: the real agents with their everyday arguments."""

import re

import pytest

from hooks.claude.launch import TOOLS
from hooks.codex.arguments import WITH_VALUE, read_arguments
from hooks.launch.command_line import is_conversation
from tests.rig.agents import add_claude, add_codex
from tests.rig.claude import start
from tests.rig.codex import READY, launched
from tests.rig.steps import output
from tests.rig.tmux import Terminal
from tests.rig.waiting import until


def commands_in(help_text):
    listed = help_text.partition("Commands:")[2].partition("\n\n")[0]
    return [name for names in re.findall(r"^  ([\w|-]+)", listed, re.MULTILINE) for name in names.split("|")]


def test_claude_prints_continues_and_resumes(desk, daemon):
    add_claude(desk)
    assert desk.run("claude", "-p", "remember me").stdout == "Done.\n"
    assert desk.run("claude", "--label", "x", "-c", "-p", "and me").stdout == "Done.\n"
    assert "Done." in desk.type("show", str(desk.row(label="x", unread=True)["row"])).stdout
    desk.no_rows()
    first = Terminal(desk, "cuelight", "claude", "--", "- typed words")
    desk.row(unread=True, leased=True)
    first.submit("/exit")
    desk.no_rows()
    start(desk, "cuelight", "claude", "-c").shows("typed words")
    Terminal(desk, "cuelight", "claude", "--resume").shows("Resume")


@pytest.mark.parametrize("words", ["attach abc", "-- attach abc", "logs abc", "mcp list", "--version", "-h"])
def test_claudes_other_commands_run_as_they_would_alone(desk, words):
    model = add_claude(desk)
    theirs = words.removeprefix("-- ").split()
    assert output(desk, "cuelight", "claude", *words.split()) == output(desk, "claude", *theirs)
    assert not model.inputs and not desk.socket.exists()


def test_we_know_every_command_of_claudes(desk):
    add_claude(desk)
    both = desk.run("claude", "--help").stdout
    assert "--no-terminal-title" in both
    assert [name for name in commands_in(both) if is_conversation([name], TOOLS)] == ["agents"]


def test_we_know_every_command_of_codexs_and_every_option_with_a_value(desk):
    add_codex(desk)
    text = output(desk, "codex", "--help")[0]
    agents = [name for name in commands_in(text) if read_arguments([name]).is_agent]
    assert agents == ["exec", "review", "resume", "fork"]
    options = re.findall(r"^ +(?:(-\w), )?(--[\w-]+) <", text, re.MULTILINE)
    assert {name for names in options for name in names if name} == WITH_VALUE


def test_codex_searches_and_resumes_through_its_server(desk, pad):
    model = add_codex(desk)
    terminal = launched(desk, "--search", "-m", "mock-model")
    terminal.submit("hello")
    chat = desk.row(unread=True)["id"]
    assert any(tool.get("external_web_access") for tool in model.tools), model.tools
    terminal.submit("/quit")
    terminal.shows("[exit 0]")
    assert "using hooks" not in terminal.screen()
    desk.no_rows()
    launched(desk, "resume", "--last")
    assert desk.row(leased=True)["id"] == chat


def test_a_profile_named_like_a_command_gets_a_row_and_the_notice_outlasts_the_screen(desk, pad):
    add_codex(desk)
    (desk.home / ".codex/debug.config.toml").write_text("")
    terminal = Terminal(desk, "cuelight", "codex", "--profile", "debug", "--dangerously-bypass-hook-trust")
    assert "cannot take `--profile`" in until(lambda: desk.row(leased=True)["unheard"])
    terminal.shows(READY)
    terminal.submit("/quit")
    terminal.shows("[exit 0]")
    assert re.search(r"cuelight: using hooks, .*\n\[exit 0\]", terminal.screen())
