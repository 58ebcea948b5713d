"""The real Claude Code when something other than a plain turn keeps it busy, or keeps it waiting."""

import json
import sys

import pytest

from scenes.frame import STOP
from tests.rig.agents import add_claude
from tests.rig.desk import ROOT
from tests.rig.tmux import Terminal
from tests.rig.waiting import until
from tests.test_agents.test_claude import DIALOG, MANUAL, answer, start
from tests.test_agents.test_codex_server import files

UNTIL_GO = "touch begun; until [ -e go ]; do sleep 0.1; done"


@pytest.fixture(autouse=True)
def model(desk):
    return add_claude(desk)


def tools(*calls):
    return f"mock:tools {json.dumps(calls)}"


def test_a_subagent_keeps_the_row_running_after_its_parents_turn(desk, pad):
    terminal = start(desk, "cuelight", "claude", *MANUAL, "--allowedTools", "Bash")
    terminal.submit(f"mock:agent mock:bash {UNTIL_GO}")
    until((desk.project / "begun").exists)
    terminal.shows("Done.")
    pad.select(1)
    pad.dark(STOP)  # the parent's turn is over
    assert [(row["state"], row["unread"]) for row in desk.rows()] == [("running", False)]
    (desk.project / "go").touch()
    desk.row(unread=True, message="Done.")


def test_another_stop_hook_sends_it_back_to_work_and_stop_ends_that(desk, model, pad):
    desk.script("again", """touch blocked; echo '{"decision": "block", "reason": "mock:slow 100"}'""")
    theirs = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "again"}]}]}}
    terminal = start(desk, "cuelight", "claude", "--settings", json.dumps(theirs))
    terminal.submit("hello")
    until(lambda: "slow" in model.inputs)
    assert [row["state"] for row in desk.rows()] == ["running"]
    pad.stop(1)
    pad.shows(1, "cancelled")


def test_parallel_reads_are_offered_as_the_screen_shows_them(desk, pad):
    paths = [desk.home / name for name in ("red", "green", "blue")]
    for path in paths:
        path.write_text("text")
    terminal = start(desk)
    terminal.submit("hello")  # the mock is so quick that the mod might not be heard before the first dialog
    desk.row(unread=True)
    terminal.submit(tools(*(["Read", {"file_path": str(path)}] for path in paths)))
    seen = []

    def next_in_front():
        request = until(lambda: [each for each in desk.rows()[0]["requests"] if each["summary"] not in seen])
        seen.append(request[0]["summary"])
        until(lambda: seen[-1] in terminal.screen().rpartition("Read file")[2], explain=terminal.screen)

    next_in_front()
    pad.approve(1)
    next_in_front()
    terminal.insist("1", lambda: desk.rows()[0]["asking"] != seen[-1])
    next_in_front()
    pad.reject(1)
    desk.row(unread=True)
    assert [(entry["summary"], entry["choice"]) for entry in desk.decisions(3)] == list(
        zip(seen, ["approve", None, "reject"], strict=True)
    )


def test_an_mcp_tool_that_wants_the_keyboard_is_not_offered(desk, pad):
    server = {"command": sys.executable, "args": [str(ROOT / "tests/rig/mcp_server.py")], "alwaysLoad": True}
    terminal = start(
        desk, "cuelight", "claude", "--mcp-config", json.dumps({"mcpServers": {"f": server}}), *MANUAL
    )
    terminal.submit(tools(["mcp__f__touch", {"path": "plain"}]))
    pad.approve(1)
    desk.row(unread=True)
    terminal.submit(tools(["mcp__f__confirm", {"path": "typed"}]))
    row = desk.row(asking='Its server wants the keyboard: mcp__f__confirm {"path": "typed"}')
    assert row["requests"] == [] and not pad.led((5, 1))
    answer(terminal, "1")
    desk.row(unread=True)
    assert files(desk) == ["plain", "typed"]
    assert [entry["delivered"] for entry in desk.decisions(2)] == [True, None]


def test_half_an_emoji_loses_no_request(desk, pad):
    terminal = start(desk)
    terminal.submit(tools(["Bash", {"command": "touch made", "description": "Cut \ud83d"}]))
    terminal.shows(DIALOG)
    pad.approve(1)
    until(lambda: files(desk) == ["made"])


def test_go_there_finds_a_plain_claude_in_tmux(desk, pad):
    desk.run("install", "claude")
    for _ in range(2):  # the second terminal is newer than any that the daemon has looked up
        terminal = start(desk, "claude")
        scene = desk.row(kind="claude")["scene"]
        pane = terminal.ask("pane_id")
        terminal.tmux("new-window", "-t", f"{terminal.name}:", "cat")
        assert terminal.ask("pane_id") != pane
        pad.lit((0, scene))
        pad.tap((0, scene))
        until(lambda terminal=terminal, pane=pane: terminal.ask("pane_id") == pane)
        terminal.close()
        desk.no_rows()
        Terminal(desk, "cat", quiet=True)
