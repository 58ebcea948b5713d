"""Which words are a launcher's own, and what it does when the daemon refuses it."""

import json
import socket
from pathlib import Path

import pytest

from cuelight.launch.commands import command_named
from tests.rig.commands import run_here
from tests.rig.waiting import PATIENCE


def parsed(command, *words):
    line = command_named(command).parse(list(words))
    return {option.name: value for option, value in line.given.items()}, line.arguments


@pytest.fixture(autouse=True)
def no_socket_variable(monkeypatch):
    monkeypatch.delenv("CUELIGHT_SOCKET", raising=False)


@pytest.mark.parametrize(
    ("line", "ours", "theirs"),
    [
        ("codex --resume", {}, "--resume"),
        ("codex --label x --hooks -c --label y", {"--label": "x", "--hooks": True}, "-c --label y"),
        ("claude --hooks --label x", {}, "--hooks --label x"),
        ("codex --label=x resume --last", {"--label": "x"}, "resume --last"),
        ("codex --label -- -p", {"--label": "--"}, "-p"),
        ("codex -- --label x", {}, "--label x"),
        ("codex -- -- x", {}, "-- x"),
        ("codex -p -- --hooks", {}, "-p -- --hooks"),
        ("codex mcp add name -- npx -y", {}, "mcp add name -- npx -y"),
        ("codex prompt --label x", {"--label": "x"}, "prompt"),
        ("codex run -- --auto", {}, "run -- --auto"),
        ("codex run --label x -- --auto", {"--label": "x"}, "run -- --auto"),
        ("codex run --", {}, "run --"),
        ("codex --mcp --no-mcp --approval-timeout=5", {"--mcp": False, "--approval-timeout": 5}, ""),
        ("codex --mcp=1", {}, "--mcp=1"),
        ("codex-exec - --progress -- --ephemeral", {"--progress": True}, "- --ephemeral"),
        ("run --label x make --label y -- z", {"--label": "x"}, "make --label y -- z"),
        ("run -- make --help", {}, "make --help"),
    ],
)
def test_where_our_options_end(line, ours, theirs):
    assert parsed(*line.split()) == (ours, theirs.split())


def test_a_prompt_that_starts_with_a_dash_keeps_its_protection():
    words = ["exec", "--", "- fix the tests\n- commit"]
    assert parsed("codex", *words) == ({}, words)


def test_the_socket_option_wins_over_its_variable(monkeypatch):
    monkeypatch.setenv("CUELIGHT_SOCKET", "/variable")
    assert parsed("claude")[0] == {"--socket": Path("/variable")}
    assert parsed("claude", "--socket", "/option")[0] == {"--socket": Path("/option")}


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("claude --approval-timeout 0", "from 1 to 86400"),
        ("claude --approval-timeout 86401", "from 1 to 86400"),
        ("claude --approval-timeout soon", "a whole number"),
        ("claude --label", "--label needs a value"),
        ("codex-exec", "give the prompt"),
        ("codex-exec task --ephemeral", "no option --ephemeral"),
        ("run --", "give the program"),
        ("run --mcp make", "no option --mcp"),
        ("claude-exec task", "No such command"),
    ],
)
def test_a_mistake_is_named_and_exits_2(desk, line, reason):
    done = run_here(desk, *line.split())
    assert (done.returncode, reason in done.stderr) == (2, True)


@pytest.mark.parametrize("command", ["claude", "codex-exec", "run"])
def test_help_needs_no_agent(desk, command):
    done = run_here(desk, command, "--help")
    assert (done.returncode, "--label" in done.stdout, done.stderr) == (0, True, "")


def test_a_refused_launcher_says_why_once_and_does_not_insist(desk):
    desk.socket.parent.mkdir(mode=0o700)
    with socket.create_server(str(desk.socket), family=socket.AF_UNIX) as listener:
        listener.settimeout(PATIENCE)
        launcher, kinds = desk.spawn("cuelight", "run", "--", "sleep", "2"), []
        while "lease" not in kinds:
            with listener.accept()[0] as link, link.makefile("rb") as lines:
                if hello := lines.readline():
                    kinds.append(json.loads(hello)["type"])
                    link.sendall(b'{"type":"error","message":"no room"}\n')
        assert launcher.communicate() == ("", "cuelight: running without the pad: no room\n")
        listener.settimeout(0)
        with pytest.raises(BlockingIOError):
            listener.accept()
