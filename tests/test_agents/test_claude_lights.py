"""The real Claude Code when something other than a plain turn keeps it busy, or keeps it waiting."""

import json
import sys

import pytest

from scenes.frame import STOP
from tests.rig.agents import add_claude
from tests.rig.claude import DIALOG, MANUAL, answer, rewriting, start, tools
from tests.rig.desk import ROOT
from tests.rig.sharing import sharing
from tests.rig.steps import files, go_there, waiting
from tests.rig.tmux import Terminal
from tests.rig.users import ClaudeUser
from tests.rig.waiting import until
from tests.test_agents.test_claude_mod import manage

UNTIL_GO = "touch begun; until [ -e go ]; do sleep 0.1; done"


@pytest.fixture(autouse=True)
def model(desk, user):
    return user.model if user else add_claude(desk)


def await_mod(desk, terminal):
    terminal.submit("hello")  # the mock is so quick that the mod might not be heard before the first dialog
    desk.row(unread=True)


def reads(desk, *names):
    for name in names:
        (desk.home / name).write_text("text")
    return [["Read", {"file_path": str(desk.home / name)}] for name in names]


def test_a_subagent_is_counted_and_keeps_the_row_running_after_its_parents_turn(desk, pad):
    terminal = start(desk, "cuelight", "claude", *MANUAL, "--allowedTools", "Bash")
    terminal.submit(f"mock:agent mock:bash {UNTIL_GO}")
    until((desk.project / "begun").exists)
    desk.row(subagents=1, activity=UNTIL_GO)
    terminal.shows("Done.")
    pad.select(1)
    pad.dark(STOP)  # the parent's turn is over
    assert [(row["state"], row["unread"]) for row in desk.rows()] == [("running", False)]
    (desk.project / "go").touch()
    desk.row(unread=True, message="Done.", subagents=0)


def test_another_stop_hook_sends_it_back_to_work_and_stop_ends_that(desk, model, pad):
    desk.script("again", """touch blocked; echo '{"decision": "block", "reason": "mock:slow 100"}'""")
    theirs = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "again"}]}]}}
    terminal = start(desk, "cuelight", "claude", "--settings", json.dumps(theirs))
    terminal.submit("hello")
    until(lambda: "slow" in model.inputs)
    assert [row["state"] for row in desk.rows()] == ["running"]
    pad.stop(1)
    pad.shows(1, "cancelled")


@sharing(ClaudeUser)
def test_parallel_reads_are_offered_as_the_screen_shows_them(desk, pad, terminal):
    await_mod(desk, terminal)
    terminal.submit(tools(*reads(desk, "red", "green", "blue")))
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


@sharing(ClaudeUser)
def test_parallel_reads_are_never_offered_again_after_a_restart(desk, pad, terminal):
    await_mod(desk, terminal)
    for attempt in range(4):  # the hooks race each other
        terminal.submit(tools(*reads(desk, f"red{attempt}", f"green{attempt}")))
        waiting(desk)
        desk.run("restart")
        until(lambda: not list(desk.socket.parent.glob("*.launched")))
        assert desk.row(state="waiting_for_approval")["requests"] == []
        answer(terminal, "Escape")
        desk.surface("launchpad-mini-mk3")


@pytest.mark.parametrize("mod_tells_of_calls", [True, False])
def test_parallel_calls_that_a_hook_has_rewritten_are_offered_in_turn(desk, pad, mod_tells_of_calls):
    if not mod_tells_of_calls:
        manage(desk)
    terminal = start(desk, "cuelight", "claude", *MANUAL, *rewriting(desk, limit=5))
    await_mod(desk, terminal)
    terminal.submit(tools(*reads(desk, "red", "green", "blue")))
    seen = []
    for _ in range(3):
        request = until(lambda: [each for each in desk.rows()[0]["requests"] if each["summary"] not in seen])
        seen.append(request[0]["summary"])
        until(lambda: seen[-1] in terminal.screen().rpartition("Read file")[2], explain=terminal.screen)
        pad.approve(1)
    desk.row(unread=True)


@pytest.mark.parametrize("first_on_pad", [True, False])
@sharing(ClaudeUser)
def test_two_questions_are_offered_as_the_screen_shows_them(desk, pad, terminal, model, first_on_pad):
    def question(name):
        options = [{"label": f"{name}-{number}", "description": "An option"} for number in (1, 2)]
        asked = {"question": f"Which {name}?", "header": "H", "multiSelect": False, "options": options}
        return ["AskUserQuestion", {"questions": [asked]}]

    await_mod(desk, terminal)
    pad.select(1)
    terminal.submit(tools(question("hat"), question("coat")))
    seen = []
    for on_pad in first_on_pad, True:
        [request] = until(
            lambda: [each for each in desk.rows()[0]["requests"] if each["summary"] not in seen]
        )
        seen.append(request["summary"])
        terminal.shows(sign := f"1. {request['summary'][6:-1]}-1")
        if on_pad:
            pad.press((5, 1))
        else:
            terminal.insist("1", lambda sign=sign: sign not in terminal.screen())
    desk.row(unread=True)
    first, second = (summary[6:-1] for summary in seen)
    told = [block["content"] for block in results_in(model.requests)]
    for chosen in f"{first}-{1 + first_on_pad}", f"{second}-2":
        assert any(chosen in each for each in told), told


def results_in(requests):
    contents = [message["content"] for request in requests for message in request["messages"]]
    return [block for each in contents if isinstance(each, list) for block in each if "tool_use_id" in block]


@pytest.mark.parametrize("question_first", [True, False])
@pytest.mark.parametrize("on_pad", [True, False])
@sharing(ClaudeUser)
def test_a_question_and_an_approval_are_offered_in_turn(desk, pad, terminal, question_first, on_pad):
    options = [{"label": label, "description": label} for label in "AB"]
    question = {"question": "Which?", "header": "H", "multiSelect": False, "options": options}
    calls = [["AskUserQuestion", {"questions": [question]}], *reads(desk, "red")]
    await_mod(desk, terminal)
    pad.select(1)
    terminal.submit(tools(*calls[:: 1 if question_first else -1]))
    seen = []
    for _ in calls:
        request = until(lambda: [each for each in desk.rows()[0]["requests"] if each["id"] not in seen])[0]
        seen.append(request["id"])
        is_question = request["summary"] == "Which?"
        terminal.shows(sign := "to select" if is_question else DIALOG)
        if on_pad:
            pad.press((4, 1) if is_question else (5, 1))
        else:
            terminal.insist("1", lambda sign=sign: sign not in terminal.screen())
    desk.row(unread=True)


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
    assert row["requests"] == []
    pad.shows(1, "waiting_for_approval")
    assert not pad.led((5, 1))
    answer(terminal, "1")
    desk.row(unread=True)
    assert files(desk) == ["plain", "typed"]
    assert [entry["delivered"] for entry in desk.decisions(2)] == [True, None]


@sharing(ClaudeUser)
def test_half_an_emoji_loses_no_request(desk, pad, terminal):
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
        pad.lit((8, scene))  # the state is shown during the guard too, but this is not
        go_there(pad, scene, lambda terminal=terminal, pane=pane: terminal.ask("pane_id") == pane)
        terminal.close()
        desk.no_rows()
        pad.dark((8, scene))
        Terminal(desk, "cat", quiet=True)
