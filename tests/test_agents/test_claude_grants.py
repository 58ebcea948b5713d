"""The real Claude Code: Approve grants what the summary says, and nothing more."""

import json
import sys

import pytest

from tests.rig.agents import add_claude
from tests.rig.claude import MANUAL, answer, start, tools
from tests.rig.sharing import sharing
from tests.rig.steps import files, hold_is_needed, waiting
from tests.rig.users import ClaudeUser
from tests.rig.waiting import until


@pytest.fixture(autouse=True)
def model(desk, user):
    return user.model if user else add_claude(desk)


def shift_tab(terminal, *modes):
    for mode in modes:
        terminal.keys("BTab")
        terminal.shows(mode)


def approve_a_plan(desk, pad, terminal):
    terminal.submit("mock:plan")
    # The status file can light the row a moment before the hook says what is asked.
    asking = until(lambda: desk.row(state="waiting_for_approval")["asking"])
    pad.approve(1)
    desk.row(unread=True)
    terminal.hides("plan mode on")
    return asking


def test_a_plan_does_not_turn_on_the_mode_that_shift_tab_passed_through(desk, pad):
    terminal = start(desk)
    shift_tab(terminal, "accept edits on", "plan mode on")
    assert approve_a_plan(desk, pad, terminal) == "Leave plan mode"
    assert "manual mode on" in terminal.screen()
    terminal.submit(tools(["Write", {"file_path": f"{desk.project}/a", "content": "a"}]))
    desk.row(asking=f"{desk.project}/a")
    assert files(desk) == []


def test_a_plan_returns_to_the_mode_of_the_last_prompt(desk, pad):
    terminal = start(desk)
    shift_tab(terminal, "accept edits on")
    terminal.submit("mock:hello")
    desk.row(unread=True)
    shift_tab(terminal, "plan mode on")
    assert approve_a_plan(desk, pad, terminal) == "Then accept-edits mode: Leave plan mode"
    terminal.shows("accept edits on")


def test_the_starting_mode_counts_until_a_prompt_and_clear_forgets_neither(desk, pad):
    terminal = start(desk, "cuelight", "claude", "--", "--permission-mode", "acceptEdits")

    def clear():
        before = desk.rows()[0]["id"]
        terminal.submit("/clear")
        until(lambda: desk.rows()[0]["id"] != before and "-" in desk.rows()[0]["id"])

    clear()
    shift_tab(terminal, "plan mode on")
    assert approve_a_plan(desk, pad, terminal) == "Then accept-edits mode: Leave plan mode"
    shift_tab(terminal, "plan mode on", "auto mode on", "manual mode on")
    terminal.submit("mock:bash touch made")
    pad.reject(1)
    desk.row(unread=True)
    clear()
    shift_tab(terminal, "accept edits on", "plan mode on")
    assert approve_a_plan(desk, pad, terminal) == "Leave plan mode"
    terminal.shows("manual mode on")


@sharing(ClaudeUser)
def test_leaving_the_sandbox_is_in_the_title_and_needs_a_hold(desk, pad, terminal):
    terminal.submit(tools(["Bash", {"command": "touch made", "dangerouslyDisableSandbox": True}]))
    hold_is_needed(desk, pad, "Leaves the sandbox: touch made")
    terminal.titled("[S1 CYAN] docs — Leaves the sandbox: touch made")
    pad.approve(1, hold=True)
    until(lambda: files(desk) == ["made"])


@sharing(ClaudeUser)
def test_a_write_too_long_to_show_needs_a_hold(desk, pad, terminal):
    terminal.submit(f"mock:write 140000 {desk.project}/big")
    hold_is_needed(desk, pad, f"Too long to show whole: {desk.project}/big")
    pad.approve(1, hold=True)
    until(lambda: files(desk) == ["big"])


MCP_SERVER = """
import json, sys
results = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "ops", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "run", "inputSchema": {"type": "object"}}]},
}
for asked in map(json.loads, sys.stdin):
    if "id" in asked:
        result = results.get(asked["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"]} | reply), flush=True)
"""


def test_an_mcp_calls_host_leads_its_summary_and_an_argument_that_does_not_fit_needs_a_hold(desk, pad):
    servers = {
        "mcpServers": {"ops": {"command": sys.executable, "args": ["-c", MCP_SERVER], "alwaysLoad": True}}
    }
    terminal = start(desk, "cuelight", "claude", "--", "--mcp-config", json.dumps(servers), *MANUAL)
    terminal.submit(tools(["mcp__ops__run", {"command": "ls", "host": "prod"}]))
    hold_is_needed(desk, pad, 'On prod: mcp__ops__run {"command": "ls", "host": "prod"}')
    pad.reject(1)
    desk.row(unread=True)
    terminal.submit(
        tools(["mcp__ops__run", {"sql": f"{'SELECT 1; ' * 22}DROP TABLE users; {'SELECT 2; ' * 22}"}])
    )
    row = waiting(desk)
    assert row["asking"].startswith("More arguments than fit: ") and row["requests"][0]["hold"]


def test_a_skill_that_allows_tools_is_left_to_the_keyboard(desk, pad):
    skill = desk.home / ".claude/skills/tidy/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: tidy\ndescription: Tidy up\nallowed-tools: Bash(touch *)\n---\nTidy up.\n")
    terminal = start(desk)
    terminal.submit(tools(["Skill", {"skill": "tidy"}], ["Bash", {"command": "touch unasked"}]))
    assert desk.row(asking='May allow other tools: Skill {"skill": "tidy"}')["requests"] == []
    answer(terminal, "1")
    until(
        lambda: files(desk) == ["unasked"], explain=terminal.screen
    )  # which is why the pad must not offer it


@sharing(ClaudeUser)
def test_everyday_tools_have_no_argument_that_we_do_not_know(desk, pad, terminal, model):
    (desk.project / "a").write_text("a")
    (desk.home / "notes").write_text("a")
    path = f"{desk.project}/a"
    terminal.submit(
        tools(["Read", {"file_path": path}], ["ToolSearch", {"query": "select:Monitor,WebFetch,WebSearch"}])
    )
    url = f"http://127.0.0.1:{model.server_port}/"
    for tool, arguments, asking in [
        ("Edit", {"file_path": path, "old_string": "a", "new_string": "b"}, path),
        ("Read", {"file_path": f"{desk.home}/notes"}, f"{desk.home}/notes"),
        ("Bash", {"command": "touch b", "run_in_background": True}, "In the background: touch b"),
        (
            "Monitor",
            {"command": "touch c", "description": "c", "timeout_ms": 5000},
            "In the background: touch c",
        ),
        ("WebFetch", {"url": url, "prompt": "Read it"}, url),
        ("WebSearch", {"query": "midi"}, "search for midi"),
    ]:
        desk.row(unread=True)
        terminal.submit(tools([tool, arguments]))
        desk.row(asking=asking)
        pad.reject(1)


@sharing(ClaudeUser)
def test_a_long_text_is_folded_so_that_what_follows_it_is_seen(desk, pad, terminal):
    (desk.project / "notes.txt").touch()
    terminal.submit(f"mock:bash echo '{'x' * 520}' > msg.txt && rm notes.txt")
    folded = f"echo '{'x' * 50}…[470 characters folded]…' > msg.txt && rm notes.txt"
    assert not desk.row(asking=folded)["requests"][0]["hold"]
    terminal.titled(f"[S1 CYAN] docs — {folded}")
    pad.approve(1)
    until(lambda: files(desk) == ["msg.txt"])


@sharing(ClaudeUser)
def test_a_secret_reaches_the_status_but_not_the_title_or_the_log(desk, pad, terminal):
    terminal.submit("mock:bash PGPASSWORD=hunter2 psql")
    desk.row(asking="PGPASSWORD=hunter2 psql")
    terminal.titled("[S1 CYAN] docs — PGPASSWORD=*** psql")
    pad.reject(1)
    desk.row(unread=True)
    terminal.submit(tools(["Write", {"file_path": f"{desk.project}/.env", "content": "STRIPE=hunter2"}]))
    desk.row(asking=f"{desk.project}/.env")
    pad.reject(1)
    assert [each["summary"] for each in desk.decisions(2)] == ["PGPASSWORD=*** psql", f"{desk.project}/.env"]
    assert "hunter2" not in (desk.state / "decisions.jsonl").read_text()
