"""Claude Code's hooks and status file, in sequences that the real one is hard to steer into."""

import json
from types import SimpleNamespace

import pytest

from cuelight.files import write_atomically
from hooks.sessions.feed import Observed
from scenes.frame import STOP
from tests.rig.desk import decision
from tests.rig.listener import Listener
from tests.rig.virtual_desk import virtual_desk

desk = virtual_desk


@pytest.mark.parametrize(
    ("kind", "state"),
    [
        ("permission_prompt", "waiting_for_approval"),
        ("agent_needs_input", "waiting_for_reply"),
        ("elicitation_dialog", "waiting_for_reply"),
        ("elicitation_url_dialog", "waiting_for_reply"),
        ("agent_completed", "running"),  # it is about another session
        ("idle_prompt", "running"),
        ("not_invented_yet", "running"),
    ],
)
def test_notifications_by_type(desk, daemon, kind, state):
    desk.hook("claude", "UserPromptSubmit")
    desk.hook("claude", "Notification", notification_type=kind, unknown_field=[1])
    assert [(row["state"], row["requests"]) for row in desk.rows()] == [(state, [])]


@pytest.mark.parametrize("status", [None, "{", '{"sessionId":"s1","status":"novel","statusUpdatedAt":1}'])
def test_keyboard_answers_are_learned_from_events(desk, pad, status):
    claude = desk.machine.start("claude")
    if status:
        (desk.home / ".claude/sessions").mkdir(parents=True)
        (desk.home / f".claude/sessions/{claude.pid}.json").write_text(status)
    ours = {"env": {"CLAUDE_PID": claude.pid}, "agent": claude}
    yes = desk.request("claude", "ls", **ours)
    pad.lit((5, 1))
    desk.hook("claude", "PostToolUse", tool_name="Bash", tool_input={"command": "ls"}, **ours)
    assert decision(yes) is None
    pad.shows(1, "running")
    escaped = desk.request("claude", "pwd", **ours)
    pad.lit((5, 1))
    escaped.close()
    pad.shows(1, "cancelled")


def test_a_subagent_never_ends_revives_or_clears_its_parent(desk, pad):
    child = {"agent_id": "child"}
    desk.hook("claude", "StopFailure", error="overloaded")
    for event in "PreToolUse", "PostToolUse", "SubagentStop", "Stop", "SessionEnd":
        desk.hook("claude", event, **child)
        assert [row["state"] for row in desk.rows()] == ["error"]
    parents = desk.request("claude", "ls")
    pad.lit((5, 1))
    desk.hook("claude", "SubagentStop", **child)
    pad.approve(1)
    assert decision(parents) == "allow"

    childs = desk.request("claude", "pwd", **child)
    pad.lit((5, 1))
    desk.hook("claude", "Stop")
    pad.reject(1)
    assert decision(childs) == "deny"


def test_a_dialog_handed_back_behind_another_closes_with_the_last_of_them(desk, pad):
    claude = desk.machine.start("claude")

    def status(word, at):
        fields = {"sessionId": "s1", "status": word, "statusUpdatedAt": int(at * 1000)}
        write_atomically(desk.home / f".claude/sessions/{claude.pid}.json", json.dumps(fields).encode())

    ours = {"env": {"CLAUDE_PID": claude.pid}, "agent": claude}
    status("waiting", desk.machine.wall_time() - 10)
    hidden = desk.request("claude", "ls", agent_id="child", **ours)
    pad.lit((5, 1))
    pad.tap((0, 1))
    assert decision(hidden) is None
    status("busy", desk.machine.wall_time())
    pad.shows(1, "running")


def test_with_no_status_file_the_subagents_that_stop_lists_keep_the_row_running(desk, daemon):
    tasks = [{"id": "child", "type": "subagent"}, {"id": "server", "type": "shell"}]
    desk.hook("claude", "Stop", background_tasks=tasks, last_assistant_message="Started.")
    assert [row["state"] for row in desk.rows()] == ["running"]
    desk.hook("claude", "SubagentStop", agent_id="child")
    desk.row(unread=True, message="Started.")


def test_with_no_mod_and_no_process_stop_lands_at_the_next_tool_call(desk, pad):
    desk.hook("claude", "UserPromptSubmit")
    pad.stop(1)
    desk.row(stopping=True)
    assert desk.hook("claude", "PreToolUse", tool_name="Read")["continue"] is False
    pad.shows(1, "cancelled")


def test_a_stop_that_a_dialog_holds_up_is_given_up(desk, pad):
    desk.hook("claude", "UserPromptSubmit")
    pad.stop(1)
    desk.row(stopping=True)
    desk.hook("claude", "Notification", notification_type="elicitation_dialog")
    assert desk.decisions(1)[0]["delivered"] is False
    desk.hook("claude", "Notification", notification_type="elicitation_response")
    assert desk.hook("claude", "PreToolUse", tool_name="Read") is None
    pad.lit(STOP)


def test_an_answer_that_follows_a_keyboard_yes_closely_is_not_delivered():
    def status(word, at):
        return Observed({"sessionId": "s", "status": word, "statusUpdatedAt": at, "since": claude.now}, "s")

    claude = Listener("claude")
    call = claude.hear({"hook_event_name": "PermissionRequest", "session_id": "s", "tool_name": "Bash"})
    claude.hooks.observe(status("waiting", 2000))
    claude.wait(1)
    claude.hooks.decoder._agent = SimpleNamespace(
        status=lambda: status("busy", 1000)
    )  # and the clock was set back
    claude.tap((7, 1))
    assert claude.endings[0][1] == "reject" and call.outputs == [b""]
