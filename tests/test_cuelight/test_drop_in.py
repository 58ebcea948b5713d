"""Which words are a launcher's own, and what it does when the daemon refuses it."""

import json
import socket

import pytest

from cuelight.launch.drop_in import split
from tests.rig.waiting import PATIENCE


@pytest.mark.parametrize(
    ("line", "ours", "theirs"),
    [
        ("--resume", "", "--resume"),
        ("--label x --hooks -c --label y", "--label x --hooks", "-c --label y"),
        ("--label=x resume --last", "--label=x", "resume --last"),
        ("--label -- -p", "--label --", "-p"),
        ("-- --label x", "", "--label x"),
        ("-- -- x", "", "-- x"),
        ("-p -- --hooks", "", "-p -- --hooks"),
        ("mcp add name -- npx -y", "", "mcp add name -- npx -y"),
        ("prompt --label x", "--label x", "prompt"),
        ("run -- --auto", "", "run -- --auto"),
        ("run --label x -- --auto", "--label x", "run -- --auto"),
        ("run --", "", "run --"),
    ],
)
def test_where_our_options_end(line, ours, theirs):
    assert split(line.split(), ["--label"], ["--hooks"]) == (ours.split(), theirs.split())


def test_a_prompt_that_starts_with_a_dash_keeps_its_protection():
    words = ["exec", "--", "- fix the tests\n- commit"]
    assert split(words, [], []) == ([], words)


def test_help_needs_no_agent(desk):
    done = desk.run("claude", "--help")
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
