"""The real Codex with subagents, its own reviewer, MCP tools, asynchronous questions and Ctrl-Z."""

import json
import sys

import psutil
import pytest

from cuelight.daemon.storage.recorder import ANSWER_TIMEOUT
from tests.rig.agents import add_codex
from tests.rig.codex import HOOKS, PROMPT, READY, ask_and_work, launched, start
from tests.rig.desk import ROOT
from tests.rig.steps import files
from tests.rig.tmux import Terminal
from tests.rig.waiting import until

MCP = f"""
[mcp_servers.f]
command = "{sys.executable}"
args = ["{ROOT}/tests/rig/mcp_server.py"]
omit_tools_from = ["deferred", "code_mode"]
"""


@pytest.mark.parametrize("path", [[], HOOKS], ids=["server", "hooks"])
def test_a_subagent_keeps_the_row_running_after_its_parents_turn(desk, pad, path):
    model = add_codex(desk)
    terminal = (start if path else launched)(desk, *path, "-m", "mock-model")
    terminal.submit('call multi_agent_v1.spawn_agent {"message":"gated say hello"}')
    terminal.shows("Worked for")
    until(lambda: "gated say hello" in model.inputs)
    assert [(row["state"], row["unread"]) for row in desk.rows()] == [("running", False)]
    model.gate.set()
    desk.row(unread=True, message="Done.")


def test_hooks_show_running_while_another_stop_hook_continues_the_turn(desk, pad):
    model = add_codex(desk)
    block = """echo '{"decision": "block", "reason": "Go on."}'"""
    desk.script(
        "again", f"[ -e blocked ] && exit; until [ -e go ]; do sleep 0.1; done; touch blocked; {block}"
    )
    theirs = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "again"}]}]}}
    (desk.home / ".codex/hooks.json").write_text(json.dumps(theirs))
    model.gate.set()
    start(desk, *HOOKS).submit("gated say hello")
    until(lambda: desk.running("bin/again"))
    model.gate.clear()
    (desk.project / "go").touch()
    until(lambda: model.inputs.count("gated say hello") == 2)
    assert [(row["state"], row["unread"]) for row in desk.rows()] == [("running", False)]
    model.gate.set()
    desk.row(unread=True, message="Hello from the mock.")


def test_hooks_show_running_during_compact(desk, pad):
    model = add_codex(desk)
    terminal = start(desk, *HOOKS)
    terminal.submit("hello")
    desk.row(unread=True)
    model.is_stalled = True
    terminal.submit("/compact")
    desk.row(state="running")
    model.gate.set()
    desk.row(state="idle")


def test_hooks_see_an_api_error_also_a_subagents(desk, pad):
    add_codex(desk)
    terminal = start(desk, *HOOKS, "-m", "mock-model")
    terminal.submit("fail")
    assert "mock failure" in desk.row(state="error")["message"]
    terminal.submit('call multi_agent_v1.spawn_agent {"message":"fail too"}')
    desk.row(unread=True, message="Done.")


def test_its_own_reviewer_is_not_kept_waiting(desk, pad):
    add_codex(desk, 'approvals_reviewer = "auto_review"')
    terminal = start(desk, *HOOKS)
    terminal.submit("shell touch reviewed")
    terminal.shows("Request denied")  # the mock is no good as a reviewer
    desk.row(unread=True)
    assert not (desk.state / "decisions.jsonl").exists()


def test_an_mcp_tool_is_approved_and_rejected(desk, pad):
    add_codex(desk, MCP)
    terminal = launched(desk)
    for name, press in ("yes", pad.approve), ("no", pad.reject):
        terminal.submit(f'call mcp__f.touch {{"path": "{name}"}}')
        desk.row(asking=f'mcp__f__touch {{"path": "{name}"}}', state="waiting_for_approval")
        press(1)
        desk.row(unread=True)
    assert files(desk) == ["yes"]
    assert [entry["delivered"] for entry in desk.decisions(2)] == [True, True]


def test_an_mcp_approval_beside_a_command_is_left_to_the_keyboard(desk, pad):
    add_codex(desk, f"{MCP}supports_parallel_tool_calls = true")
    launched(desk).submit("calls " + json.dumps(["shell touch one", 'call mcp__f.touch {"path": "two"}']))
    row = desk.row(asking="Codex is showing a prompt that the pad cannot follow")
    assert not any(request["offered"] for request in row["requests"])


def test_asynchronous_questions_are_answered_one_by_one_also_after_a_restart(desk, pad):
    model = add_codex(desk)
    terminal = launched(desk, "-s", "danger-full-access")
    terminal.submit(ask_and_work("Walls?", "Doors?"))
    desk.row(state="waiting_for_reply", asking="Walls?")
    pad.select(1)
    pad.press((5, 1))
    desk.row(asking="Doors?")
    desk.run("restart")
    desk.surface("launchpad-mini-mk3")
    desk.row(asking="Doors?")
    pad.select(1)
    pad.press((4, 1))
    desk.row(state="running")
    (desk.project / "go").touch()
    desk.row(unread=True)
    replies = [json.loads(text.splitlines()[1])[0] for text in model.replies]
    assert {reply["question"]: reply["answer"] for reply in replies} == {"Walls?": "Green", "Doors?": "Red"}


def test_hooks_show_an_asynchronous_question_until_the_turn_ends(desk, pad):
    add_codex(desk)
    start(desk, *HOOKS, "-s", "danger-full-access").submit(ask_and_work("Walls?"))
    desk.row(state="waiting_for_reply", message="Walls?")
    (desk.project / "go").touch()
    desk.row(unread=True)


def test_approve_during_ctrl_z_is_logged_as_delivered_after_fg(desk, pad):
    add_codex(desk)
    terminal = Terminal(desk, "sh", "-i")
    terminal.submit("cuelight codex")
    terminal.shows(READY)
    terminal.submit("shell touch made")
    terminal.shows(PROMPT)
    pad.lit((5, 1))
    (launcher,) = desk.running("bin/cuelight codex")
    terminal.insist("C-z", lambda: launcher.status() == psutil.STATUS_STOPPED)
    pad.approve(1)
    # Another request's deadline tells us that the usual patience has run out.
    assert desk.run("ask", "--timeout", str(round(ANSWER_TIMEOUT) + 1), "Later?").returncode == 3
    terminal.submit("fg")
    until(lambda: files(desk) == ["made"])
    assert [entry["delivered"] for entry in desk.decisions(2) if entry["choice"]] == [True]
