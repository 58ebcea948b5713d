"""The real Codex and Claude Code: their names, their plans, and Cuelight's MCP server."""

import json
from subprocess import DEVNULL

import pytest

from tests.rig.agents import add_claude, add_codex
from tests.rig.claude import MANUAL, start
from tests.rig.codex import READY, launched, trust_hooks
from tests.rig.git import repository
from tests.rig.steps import COLOUR, choose_green, was_told
from tests.rig.tmux import Terminal
from tests.rig.waiting import PATIENCE, until

HALF_WAY = {"done": 1, "total": 2, "step": "Fix"}
PLAN = {"plan": [{"step": "Read", "status": "completed"}, {"step": "Fix", "status": "in_progress"}]}
CODEX_STEPS = "steps " + json.dumps(
    [f"call update_plan {json.dumps(PLAN)}", "leave sleep 360", "run sleep 325"]
)
CODEX_ASKS = f"call mcp__cuelight.ask_user {json.dumps(COLOUR)}"
CLAUDE_TOOLS = "mcp__plugin_cuelight_pad__"


def with_hooks(desk, *options):
    terminal = Terminal(desk, "cuelight", "codex", "--hooks", *options)
    trust_hooks(terminal)
    return terminal


def is_half_full(desk, pad):
    desk.row(state="running", progress=HALF_WAY, activity="sleep 325")
    half = [("blue", "dim", "steady")] * 2 + [None] * 2
    until(lambda: [pad.led((x, 1)) for x in range(4, 8)] == half, explain=lambda: pad.device.picture)


@pytest.mark.parametrize("begin", [launched, with_hooks])
def test_codex_fills_its_row_and_takes_only_the_users_name(desk, pad, begin):
    model = add_codex(desk)
    terminal = begin(desk, "--progress")
    terminal.submit("hello")
    desk.row(unread=True)
    until(lambda: "A made-up name" in terminal.screen(), explain=terminal.screen)
    terminal.submit(CODEX_STEPS)
    is_half_full(desk, pad)
    desk.row(name="project", title=None, context=0.1, subagents=0)
    assert "update_plan" in json.dumps(model.requests)
    terminal.submit("/rename Fix login")
    terminal.titled("[S1 CYAN] Fix login")
    desk.row(name="Fix login", title="Fix login", label="project")


def test_a_plain_codex_keeps_its_released_label_and_its_name_through_a_restart(desk, daemon):
    add_codex(desk)
    terminal = Terminal(desk, "codex")
    terminal.shows(READY)
    desk.row(kind="codex")
    terminal.submit("hello")
    desk.row(label="A made-up name", name="project", unread=True)
    desk.run("restart")
    desk.row(label="A made-up name", name="project")
    terminal.submit("/rename Fix login")
    desk.row(label="Fix login", name="Fix login")


def test_a_codex_task_fills_its_row_by_a_setting(desk, pad):
    add_codex(desk)
    desk.settings("progress = true")
    desk.spawn("cuelight", "codex-exec", CODEX_STEPS, "--", "--skip-git-repo-check", stdin=DEVNULL)
    is_half_full(desk, pad)


def test_codex_is_named_for_the_directory_that_it_is_given(desk, pad):
    add_codex(desk)
    Terminal(desk, "cuelight", "codex", "-C", repository(desk.home / "shop"))
    desk.row(name="shop", branch="main")
    desk.spawn("cuelight", "codex-exec", "hang", "--", "-C", repository(desk.home / "blog"), stdin=DEVNULL)
    desk.row(name="blog")


def test_codex_asks_on_the_pad_and_stop_withdraws_a_question(desk, pad):
    model = add_codex(desk)
    terminal = launched(desk, "--mcp", CODEX_ASKS)
    choose_green(desk, pad)
    was_told(model, "The user answered: Green")
    desk.row(unread=True)
    terminal.submit(CODEX_ASKS)
    desk.row(asking="Which colour?")
    pad.stop(1)
    desk.row(state="cancelled", requests=[])


def test_claude_fills_its_row_and_goes_on_counting_after_a_restart(desk, pad):
    add_claude(desk)
    terminal = start(desk, "cuelight", "claude", "--progress", *MANUAL, "--allowedTools", "Bash")
    calls = [
        ["ToolSearch", {"query": "select:TaskCreate,TaskUpdate"}],
        *(["TaskCreate", {"subject": each, "description": "x"}] for each in ("Read", "Fix")),
        ["TaskUpdate", {"taskId": "1", "status": "completed"}],
        ["Bash", {"command": "sleep 325"}],
    ]
    terminal.submit(f"mock:steps {json.dumps(calls)}")
    is_half_full(desk, pad)
    desk.row(context=0.05, subagents=0)
    desk.run("restart")
    is_half_full(desk, pad)
    desk.surface("launchpad-mini-mk3")
    pad.stop(1)
    desk.row(state="cancelled", activity=None)
    terminal.submit('mock:steps [["TaskUpdate", {"taskId": "2", "status": "completed"}]]')
    desk.row(progress={"done": 2, "total": 2, "step": None})


def test_claudes_worktrees_and_titles_tell_rows_apart(desk, pad):
    add_claude(desk)
    repository(desk.project)
    first = start(desk, "cuelight", "claude")
    second = Terminal(desk, "cuelight", "claude", "--worktree", "cart")
    first.titled("[S1 CYAN] project · main")
    second.titled("[S2 MAGENTA] project · cart")
    desk.run("restart")
    until(lambda: [row["name"] for row in desk.rows()] == ["project · main", "project · cart"])
    first.submit("/rename Fix login")
    first.titled("[S1 CYAN] Fix login")
    Terminal(desk, "cuelight", "claude", "--name", "Release").titled("[S3 LIME] Release")


def test_claude_asks_on_the_pad_with_no_approval_first_and_esc_withdraws_a_question(desk, pad):
    model = add_claude(desk)
    calls = [[f"{CLAUDE_TOOLS}report_progress", HALF_WAY], [f"{CLAUDE_TOOLS}ask_user", COLOUR]]
    terminal = start(desk, "cuelight", "claude", "--mcp", *MANUAL)
    terminal.submit(f"mock:steps {json.dumps(calls)}")
    choose_green(desk, pad)
    was_told(model, "The user answered: Green")
    desk.row(unread=True, progress=HALF_WAY)
    terminal.submit(f"mock:steps {json.dumps(calls[1:])}")
    desk.row(asking="Which colour?")
    terminal.keys("Escape")
    desk.row(state="cancelled", requests=[])


def test_a_headless_claude_asks_too_and_keeps_its_prompt(desk, pad):
    add_claude(desk)
    desk.settings("mcp = true")
    prompt = "mock:steps " + json.dumps([[f"{CLAUDE_TOOLS}ask_user", COLOUR]])
    task = desk.spawn("cuelight", "claude", prompt, "-p", *MANUAL, stdin=DEVNULL)
    choose_green(desk, pad)
    assert task.communicate(timeout=PATIENCE)[0] == "Done.\n"


def test_a_background_job_gets_its_launchers_variables_from_a_service_that_has_none(desk, pad):
    add_claude(desk)
    desk.run("claude", "--", "--bg", "hello")
    desk.row(unread=True)
    options = ["--progress", "--mcp", "--approval-timeout", "600", "--", *MANUAL, "--bg"]
    desk.run("claude", *options, "mock:bash env > seen")
    pad.approve(desk.row(asking="env > seen")["scene"])
    until((desk.project / "seen").exists)
    wanted = {"CLAUDE_CODE_ENABLE_TODO_TOOLS=1", "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS=630000"}
    assert wanted <= set(until((desk.project / "seen").read_text).splitlines())
