"""Kinds, plans, calls and context, from hooks as agents send them and as they should not."""

import json

import pytest

from hooks.claude.process import transcript as claude_transcript
from hooks.codex.hooked import transcript as codex_transcript
from hooks.sessions.work import share_of
from scenes.messages import Answer
from scenes.model import Ending
from scenes.working import Steps
from tests.rig.listener import Listener

JUNK = [None, 7, "text", [7], [{"step": 7, "status": []}], {"plan": {}}]


def hear(listener, event, tool="", arguments=None, **fields):
    call = {"tool_name": tool, "tool_input": arguments}
    return listener.hear({"hook_event_name": event, "session_id": "s", "cwd": "/p"} | call | fields)


@pytest.mark.parametrize(
    ("session", "tool", "arguments", "kind"),
    [
        ("claude", "Read", {"file_path": "/p/a"}, "read"),
        ("claude", "Write", {"file_path": "/p/a", "content": ""}, "edit"),
        ("claude", "Bash", {"command": "ls"}, "shell"),
        ("claude", "WebFetch", {"url": "https://example.invalid"}, "network"),
        ("claude", "mcp__db__query", {"command": "ls"}, "tool"),
        ("claude", "ExitPlanMode", {}, "plan"),
        ("claude", "Unheard", {}, "other"),
        ("codex", "Bash", {"command": "ls"}, "shell"),
        ("codex", "Bash", {"command": "ls", "description": "network-access x"}, "network"),
        ("codex", "apply_patch", {"command": "*** Add File: a"}, "edit"),
        ("codex", "mcp__db__query", {}, "tool"),
    ],
)
def test_the_kind_of_a_request(session, tool, arguments, kind):
    listener = Listener(session)
    hear(listener, "PermissionRequest", tool, arguments)
    assert listener.row.front.request.kind == kind


def test_claudes_tasks_are_added_up_and_outlive_a_turn_until_all_are_done():
    listener = Listener("claude")

    def update(task, status, success=True):
        response = {"success": success, "taskId": task}
        hear(listener, "PostToolUse", "TaskUpdate", {"status": status}, tool_response=response)

    def next_turn():
        hear(listener, "Stop")
        hear(listener, "UserPromptSubmit")
        return listener.row.working.steps

    for task in "123":
        hear(
            listener,
            "PostToolUse",
            "TaskCreate",
            {"subject": f"Do {task}"},
            tool_response={"task": {"id": task}},
        )
    update("1", "completed")
    update("2", "completed", success=False)
    update("9", "completed")
    update("3", "in_progress")
    assert listener.row.working.steps == next_turn() == Steps(1, 3, "Do 3")
    update("2", "deleted")
    update("3", "completed")
    assert (listener.row.working.steps, next_turn()) == (Steps(2, 2), None)


@pytest.mark.parametrize("junk", JUNK)
@pytest.mark.parametrize(
    ("session", "tool", "key"), [("claude", "TodoWrite", "todos"), ("codex", "update_plan", "plan")]
)
def test_junk_and_a_subagents_plan_cost_no_row(session, tool, key, junk):
    listener, plan = Listener(session), [{"step": "Fix", "content": "Fix", "status": "pending"}]
    hear(listener, "PostToolUse", tool, {key: junk}, context_window=junk, session_title=junk)
    hear(listener, "PostToolUse", tool, junk)
    hear(listener, "PostToolUse", tool, {key: plan})
    hear(listener, "PostToolUse", tool, {key: []}, agent_id="kid")
    assert (listener.look, listener.row.working.steps) == ("running", Steps(0, 1, "Fix"))


def test_a_command_that_codex_was_refused_is_not_running():
    listener = Listener("codex")
    for event in "PreToolUse", "PermissionRequest":
        hear(listener, event, "Bash", {"command": "make"})
    assert listener.row.working.activity == "make"
    pending = listener.row.front
    pending.source(Answer(pending.request.id, Ending.CHOSEN, pending.serial, 1))
    assert listener.row.working.activity is None


def lines(*records):
    return b"".join(json.dumps(each, separators=(",", ":")).encode() + b"\n" for each in records)


def response(tokens, is_sidechain=False):
    usage = {"input_tokens": 2, "cache_read_input_tokens": tokens}
    return lines({"type": "assistant", "isSidechain": is_sidechain, "message": {"usage": usage}})


@pytest.mark.parametrize(
    ("tail", "used"),
    [
        (response(10) + response(20), 22),
        (response(10) + response(20)[:-9], 12),
        (response(10) + response(20, is_sidechain=True) + b'\xff"usage":{', 12),
        (response(10) + lines({"subtype": "compact_boundary"}), None),
        (response("many"), 2),
        (b"\0" * 1000, 5),
    ],
)
def test_claudes_context_from_a_damaged_transcript(tail, used):
    assert claude_transcript.tokens_in_use(tail, otherwise=5) == used


@pytest.mark.parametrize(
    ("used", "window", "share"),
    [(50, 200, 0.25), (10**15, 200, 1), (-1, 200, None), ("50", 200, None), (50, 0, None), (50, None, None)],
)
def test_codexs_context(used, window, share):
    info = {"last_token_usage": {"total_tokens": used}, "model_context_window": window}
    tail = lines({"payload": {"type": "token_count", "info": info}})
    assert share_of(*codex_transcript.usage_in(tail)) == share
    assert codex_transcript.usage_in(tail[:-5]) == (None, None)
