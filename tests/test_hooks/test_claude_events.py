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
from tests.test_cuelight.test_turns import result_of, stored_ids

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


class Told(Listener):
    """A decoder that is told of hooks and of the status file, a second apart."""

    def __init__(self):
        super().__init__("claude")
        self.status("idle")
        self.hook("SessionStart")
        self.status("busy")
        self.hook("UserPromptSubmit", prompt_id="p")

    def hook(self, event, **fields):
        self.wait(1.5)
        return self.hear({"hook_event_name": event, "session_id": "s"} | fields)

    def status(self, word, waiting_for=None, **ours):
        self.wait(1.5)
        fields = {"sessionId": "s", "status": word, "waitingFor": waiting_for, "since": self.now}
        self.hooks.observe(Observed(fields | {"statusUpdatedAt": int(self.now * 1000)} | ours, "s"))

    def call(self, event, command, **fields):
        return self.hook(event, tool_name="Bash", tool_input={"command": command}, **fields)

    @property
    def shown(self):
        return self.look, self.row.message


def test_each_dialog_that_has_no_hook_has_its_own_light_and_words():
    claude = Told()
    claude.call("PreToolUse", "rm -rf build", tool_use_id="a")
    claude.status("waiting", "dialog open")
    assert claude.shown == ("waiting_for_reply", "Needs your answer")
    claude.hook("Notification", notification_type="agent_needs_input", message="Choose a mode")
    assert claude.shown == ("waiting_for_reply", "Choose a mode")
    claude.status("waiting", "goal proposal")
    assert claude.shown == ("waiting_for_reply", "Needs your answer")
    claude.status("waiting", "permission prompt")
    claude.hook("Notification", notification_type="permission_prompt", message="It needs your permission")
    assert claude.shown == ("waiting_for_approval", "rm -rf build")
    claude.status("busy")
    assert claude.shown == ("running", "")


def test_a_menu_between_turns_is_no_wait():
    claude = Told()
    claude.hook("Stop")
    claude.status("waiting", "dialog open")
    assert claude.look == "success"


def test_a_dialog_with_no_hook_is_seen_behind_one_that_had_one():
    claude = Told()
    claude.hook("TurnListener")
    claude.call("PreToolUse", "first", tool_use_id="a")
    claude.call("PreToolUse", "second", tool_use_id="b")
    claude.call("PermissionRequest", "first")
    claude.status("waiting", "permission prompt")
    claude.call("DialogInFront", "first", tool_use_id="a", order=1)
    assert claude.look == "first"
    claude.call("DialogInFront", "second", tool_use_id="b", order=2)
    assert claude.shown == ("waiting_for_approval", "second")


@pytest.mark.parametrize(("second", "look"), [("two", "two"), ("one", "waiting_for_approval")])
def test_a_rewritten_call_is_offered_only_if_no_other_reads_like_the_dialog_in_front(second, look):
    claude = Told()
    claude.hook("TurnListener")
    for call_id in "ab":
        claude.call("PreToolUse", f"before {call_id}", tool_use_id=call_id)
    for command in "one", second:
        claude.call("PermissionRequest", command)
    assert claude.look == "waiting_for_approval"
    claude.call("DialogInFront", second, tool_use_id="b", order=1)
    assert claude.look == look


def test_a_prompt_that_was_refused_before_our_hook_began_ends_once_the_status_has_stayed_idle():
    claude = Told()
    started = claude.now
    claude.status("idle", since=started - 0.4, until=started + 0.1)
    assert claude.look == "running"
    claude.status("idle", since=started - 0.4, until=started + 0.6)
    assert claude.look == "cancelled"


@pytest.mark.parametrize(
    ("event", "shown"),
    [("Stop", ("success", "Said")), ("StopFailure", ("error", "Said")), ("TurnAborted", ("cancelled", ""))],
)
def test_a_turn_keeps_its_ending_if_the_status_says_busy_only_after_it_has_ended(event, shown):
    claude = Told()
    claude.hook("Stop")
    claude.status("idle")
    claude.hook("UserPromptSubmit", prompt_id="quick")
    started = claude.now
    claude.hook("TurnListener", turn_id="t")
    claude.hook(event, turn_id="t", last_assistant_message="Said")
    claude.status("busy", since=started)
    claude.status("idle")
    assert claude.shown == shown
    claude.status("busy")  # This is other work, such as compacting.
    claude.status("idle")
    assert claude.shown == (shown if event == "StopFailure" else ("idle", ""))


@pytest.mark.parametrize(
    ("last", "wanted"),
    [("assistant", "Done.\n\nShall I push?"), ("user", "")],
    ids=["answered", "interrupted before any answer"],
)
def test_an_answer_that_came_with_no_daemon_is_read_from_the_transcript(desk, daemon, last, wanted):
    claude, folder = desk.machine.start("claude"), desk.home / ".claude"
    for part in "sessions", "projects/work":
        (folder / part).mkdir(parents=True)

    def status(word):
        fields = {"sessionId": "s1", "status": word, "statusUpdatedAt": int(desk.machine.wall_time() * 1000)}
        write_atomically(folder / f"sessions/{claude.pid}.json", json.dumps(fields).encode())

    def line(role, text):
        ending = {"stop_reason": "end_turn"} if role == "assistant" else {}
        message = {"role": role, "content": [{"type": "text", "text": text}]} | ending
        return json.dumps({"isSidechain": False, "message": message}, separators=(",", ":")) + "\n"

    status("busy")
    desk.hook("claude", "UserPromptSubmit", prompt="Go", env={"CLAUDE_PID": claude.pid}, agent=claude)
    desk.wait(5)
    desk.quit()
    lines = line("assistant", "An earlier answer."), line(last, "Done.\n\nShall I push?")
    (folder / "projects/work/s1.jsonl").write_text("".join(lines))
    status("idle")
    desk.daemon()
    desk.wait(2)
    turn = desk.row(needs="result")["turn"]
    assert (result_of(desk, "1"), turn["prompt"], turn["asks"]) == (wanted, "Go", bool(wanted))
    assert len(stored_ids(desk)) == 1


def test_a_busy_status_that_is_written_just_before_a_failure_but_read_after_it_keeps_the_failure():
    claude = Told()
    claude.status("idle")
    claude.hook("UserPromptSubmit")
    claude.hook("StopFailure", error="unknown")
    claude.status("busy", since=claude.now - 0.1)
    claude.status("idle")
    assert claude.look == "error"
