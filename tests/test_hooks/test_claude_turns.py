"""What Claude Code's hooks, mod and status file add to the record of a turn, and when it takes a cue."""

import json

import pytest

from hooks.claude.cues import TIMEOUT, as_text
from hooks.claude.payload import ClaudePayload
from hooks.claude.process.agent import ClaudeProcess
from scenes.events import Recorded, Seen
from scenes.frame import RETRY, STOP
from scenes.model import LONGEST_DETAIL, State
from scenes.turns.result import CUT_MARK
from tests.rig.calls import Decoding
from tests.test_hooks.test_claude_events import Told
from tests.test_scenes.table import agent

RISKY = "rm -rf migrations && git reset --hard"
CHATS = "/home/me/.claude/projects/-work"
FIRST_CUE = (4, 1)


class Claude(Told):
    def hook(self, event, **fields):
        return super().hook(event, **{"cwd": "/work", "transcript_path": f"{CHATS}/s.jsonl"} | fields)

    def use(self, tool, arguments, response=None, asks=False, **fields):
        call = {"tool_name": tool, "tool_input": arguments} | fields
        self.hook("PreToolUse", tool_use_id="id", **call)
        if asks:
            self.hook("PermissionRequest", **call)
        event = "PostToolUseFailure" if "error" in fields else "PostToolUse"
        self.hook(event, tool_use_id="id", tool_response=response or {}, **call)

    def finish(self, status="idle", **fields):
        self.hook("Stop", **{"last_assistant_message": "Done."} | fields)
        self.status(status)

    def prompt(self, text, prompt_id="next"):
        self.status("busy")
        self.hook("UserPromptSubmit", prompt=text, prompt_id=prompt_id)

    def mod(self, event="ModState", order=None, **state):
        return self.hook(event, state=state, order=order or int(self.now), source="load")

    @property
    def view(self):
        return self.board.view(self.row, self.now)

    @property
    def records(self):
        told = [effect.record for effect in self.effects if isinstance(effect, Recorded)]
        return list({record.id: record for record in told if record.ended}.values())

    @property
    def record(self):
        return self.records[-1]


@pytest.fixture
def claude():
    return Claude()


def test_commands_are_counted_and_a_risky_one_leaves_a_trace_only_if_nobody_was_asked(claude):
    claude.use("Bash", {"command": "sh test.sh"}, error="Exit code 3")
    claude.use("Bash", {"command": "rm -rf asked"}, asks=True)
    claude.use("Bash", {"command": RISKY}, agent_id="child")
    claude.use("Bash", {"command": "ls", "dangerouslyDisableSandbox": True})
    claude.use("Read", {"file_path": "/etc/hosts"})
    claude.call("PostToolUse", "rm -rf unheard", tool_use_id="began before this daemon")
    claude.finish()
    assert (claude.record.commands, claude.record.failed) == (5, ("sh test.sh",))
    assert claude.record.risky == (RISKY, "Leaves the sandbox: ls")


def test_a_command_behind_a_dialog_with_no_hook_did_not_run_unasked(claude):
    claude.call("PreToolUse", RISKY, tool_use_id="a")
    claude.status("waiting", "permission prompt")
    claude.status("busy")
    claude.call("PostToolUse", RISKY, tool_use_id="a")
    claude.finish()
    assert (claude.record.commands, claude.record.risky) == (1, ())


@pytest.mark.parametrize(
    ("steps", "commands", "risky"),
    [
        ([], 1, (RISKY,)),
        (["result"], 1, (RISKY,)),
        (["dialog"], 0, ()),
        (["dialog", "yes"], 1, ()),
        (["another call"], 1, ()),
    ],
    ids=["running", "with a late result", "at its dialog", "approved", "refused by a rule"],
)
def test_an_interrupted_command_counts_once_and_only_if_it_was_running(claude, steps, commands, risky):
    claude.call("PreToolUse", RISKY, tool_use_id="a")
    if "dialog" in steps:
        claude.call("PermissionRequest", RISKY)
        claude.status("waiting", "permission prompt")
    if "yes" in steps:
        claude.status("busy")
    if "another call" in steps:
        claude.call("PreToolUse", "make", tool_use_id="b")
    claude.status("idle")
    if "result" in steps:
        claude.call("PostToolUse", RISKY, tool_use_id="a")
    [record] = claude.records
    assert (record.state, record.commands, record.risky) == (State.CANCELLED, commands, risky)


@pytest.mark.parametrize(
    ("ending", "fields", "is_risky"),
    [
        ("result", {}, False),
        ("result", {"permission_mode": "auto"}, True),
        ("request", {"permission_mode": "auto"}, False),
        ("result", {"dialogs": ["other"]}, True),
        ("result", {"dialogs": ["a"], "permission_mode": "auto"}, False),
        ("result", {"dialogs": [], "agent_id": "child"}, False),
        ("escape", {"dialogs": []}, True),
        ("escape", {"dialogs": ["a"]}, False),
        ("stop", {"dialogs": []}, True),
    ],
)
def test_the_mod_or_the_mode_says_whether_a_command_from_before_this_daemon_ran_unasked(
    claude, mocker, ending, fields, is_risky
):
    start = ClaudePayload("PreToolUse", "", tool_name="Bash", tool_input={"command": RISKY}, tool_use_id="a")
    mocker.patch.object(ClaudeProcess, "unfinished_calls", return_value=[start])
    claude.hooks = Decoding("claude", claude._say, claude.row)
    claude.status("busy")
    if ending == "request":
        claude.call("PermissionRequest", RISKY)
    if ending in ("escape", "stop"):
        claude.hook("TurnListener", **fields)
    if ending == "stop":
        press_stop(claude)
    if ending != "escape":
        claude.call("PostToolUse", RISKY, tool_use_id="a", **fields)
    claude.status("idle")
    assert claude.record.risky == (RISKY,) * is_risky
    assert claude.record.commands == int(ending != "escape" or is_risky)


def press_stop(claude):
    claude.tap((8, 1))
    claude.wait(1)
    claude.tap(STOP)


def test_a_command_that_stop_has_ended_has_not_failed(claude):
    claude.use("Bash", {"command": "sh test.sh"}, error="Exit code 3")
    claude.hook("TurnListener")
    claude.call("PreToolUse", "make", tool_use_id="a")
    press_stop(claude)
    claude.call("PostToolUseFailure", "make", tool_use_id="a", error="Exit code 144")
    claude.status("idle")
    assert (claude.record.commands, claude.record.failed) == (2, ("sh test.sh",))


def test_edits_count_their_lines_and_only_one_outside_the_project_is_risky(claude):
    def write(path, **options):
        created = {"type": "create", "content": "a\nb\n", "structuredPatch": []}
        claude.use("Write", {"file_path": path, "content": "a\nb\n"}, created, **options)

    for path in "/work/new", "/etc/unasked", f"{CHATS}/memory/note.md", "/home/me/.claude/plans/plan.md":
        write(path)
    write("/etc/asked", asks=True)
    write("/work/failed", error="No room")
    patch = {"structuredPatch": [{"lines": [" a", "-b", "+c", "+-d"]}]}
    claude.use("Edit", {"file_path": "/work/new", "old_string": "b", "new_string": "c\n-d"}, patch)
    claude.finish()
    assert (claude.record.files, claude.record.added, claude.record.removed) == (3, 8, 1)
    assert claude.record.risky == ("Writes outside the project: /etc/unasked",)


def test_a_servers_tool_is_risky_for_where_it_reaches_and_not_for_its_length(claude):
    claude.use("mcp__db__put", {"text": "x" * 1000})
    claude.use("mcp__db__put", {"host": "prod"})
    claude.finish()
    assert claude.record.risky == ('On prod: mcp__db__put {"host": "prod"}',)


def test_an_answer_that_is_too_long_keeps_its_end(claude):
    claude.finish(last_assistant_message="word " * LONGEST_DETAIL + "\n\nFixtures or a migration?")
    assert claude.record.result.startswith(CUT_MARK) and claude.record.asks
    assert claude.view.message == "Fixtures or a migration?"


@pytest.mark.parametrize(
    ("text", "prompt"),
    [("<div> is odd", "<div> is odd"), ("<task-notification>\n</task-notification>", None)],
)
def test_a_prompt_is_recorded_unless_it_is_claudes_own(claude, text, prompt):
    claude.finish()
    claude.prompt(text)
    claude.finish()
    assert (claude.record.prompt, claude.record.commands) == (prompt, 0)


def test_a_queued_prompt_belongs_to_the_turn_that_it_starts(claude):
    claude.hook("UserPromptSubmit", prompt="and then", prompt_id="p")
    claude.finish()
    claude.status("busy")
    claude.finish()
    assert [record.prompt for record in claude.records] == [None, "and then"]


@pytest.mark.parametrize("sign", ["TurnListener", "PreToolUse", "Stop"])
def test_a_queued_prompt_has_its_own_record_even_if_the_status_stays_busy(claude, sign):
    claude.hook("UserPromptSubmit", prompt="and then", prompt_id="p")
    claude.hook("Stop", last_assistant_message="First", prompt_id="p")
    if sign == "TurnListener":
        claude.hook(sign)
        assert (claude.look, claude.view.turn.prompt) == ("running", "and then")
    if sign != "Stop":
        claude.use("Bash", {"command": "ls"}, prompt_id="next")
    claude.finish(last_assistant_message="Second", prompt_id="next")
    assert [(each.prompt, each.result, each.commands) for each in claude.records] == [
        (None, "First", 0),
        ("and then", "Second", int(sign != "Stop")),
    ]


def test_a_turn_that_a_stop_hook_continues_is_not_that_of_a_queued_prompt(claude):
    claude.hook("UserPromptSubmit", prompt="and then", prompt_id="p")
    claude.hook("Stop", prompt_id="p")
    claude.use("Bash", {"command": "ls"}, prompt_id="p")
    claude.finish(prompt_id="p")
    assert [(each.prompt, each.commands) for each in claude.records] == [(None, 1)]


def test_a_background_command_is_shown_until_it_ends_and_its_failure_is_listed(claude):
    for task in "one", "two":
        claude.use("Bash", {"command": f"serve {task}"}, {"backgroundTaskId": task})
    tasks = [{"id": task, "type": "shell", "command": f"serve {task}"} for task in ("one", "two")]
    claude.finish("shell", background_tasks=tasks)
    assert (claude.view.turn.background, claude.record.commands) == (2, 2)
    ended = "<task-id>one</task-id>\n<output-file>/tmp/one</output-file>\n<status>failed</status>"
    claude.prompt(f"<task-notification>\n{ended}\n</task-notification>")
    claude.finish("shell", background_tasks=tasks[1:])
    assert (claude.view.turn.background, claude.record.failed) == (1, ("serve one",))
    claude.status("idle")
    assert claude.view.turn.background == 0


@pytest.mark.parametrize("event", ["Stop", "StopFailure", "TurnAborted"])
def test_an_end_that_a_late_status_tells_again_is_one_record_and_stays_seen(claude, event):
    claude.finish()
    claude.hook("UserPromptSubmit", prompt="quick", prompt_id="quick")
    started = claude.now
    claude.hook("TurnListener", turn_id="t")
    claude.hook(event, turn_id="t", last_assistant_message="Said")
    claude.apply(Seen(agent("s")))
    claude.status("busy", since=started)
    claude.status("idle")
    assert [(record.prompt, record.seen) for record in claude.records[1:]] == [("quick", True)]
    assert not claude.view.needs


def test_a_failure_whose_hook_comes_after_the_status_is_one_record(claude):
    claude.status("idle")
    claude.hook("StopFailure", prompt_id="p", last_assistant_message="Overloaded")
    assert [(record.state, record.result) for record in claude.records] == [(State.ERROR, "Overloaded")]


def test_a_stop_that_lands_on_several_calls_is_one_record(claude):
    press_stop(claude)
    for event in "PreToolUse", "PreToolUse", "PostToolBatch":
        assert json.loads(claude.call(event, RISKY, tool_use_id="a").outputs[0])["continue"] is False
        claude.status("idle")
    assert [(record.state, record.commands) for record in claude.records] == [(State.CANCELLED, 0)]


def test_a_script_that_leaves_while_its_status_is_busy_has_its_answer(claude):
    claude.hook("Stop", last_assistant_message="42")
    claude.hooks.decoder.conclude()
    assert (claude.record.state, claude.record.result) == (State.SUCCESS, "42")


def test_the_mods_latest_word_gives_the_stall_the_quota_and_the_mode(claude):
    claude.hook("PostToolBatch", permission_mode="bypassPermissions")
    assert (claude.view.mode, claude.view.unsupervised) == ("bypass", True)
    limits = [{"kind": "five_hour", "percentUsed": 104, "resetsAt": "2027-01-01T00:00:00.000Z"}]
    claude.mod(order=2, mode="acceptEdits", retries=5, limits=limits)
    claude.mod(order=1, mode="auto")
    claude.hook("PostToolBatch", permission_mode="default")
    view = claude.view
    assert (view.mode, view.unsupervised, view.stalled.reason) == (
        "accept-edits",
        False,
        "API error, retry 5",
    )
    assert [(each.name, each.used, each.resets) for each in view.quota] == [("5h", 1, 1_798_761_600)]


@pytest.mark.parametrize(("prompted_in", "follows"), [("plan", "Then auto mode: "), ("default", "")])
def test_a_plan_returns_to_the_mode_of_the_start_until_a_prompt_in_another(claude, prompted_in, follows):
    claude.finish()
    claude.status("busy")
    claude.hook("UserPromptSubmit", prompt="hello", permission_mode=prompted_in)
    claude.mod(mode="plan", startMode="auto")
    claude.hook("PermissionRequest", tool_name="ExitPlanMode", tool_input={}, permission_mode="plan")
    assert claude.look == f"{follows}Leave plan mode"


def listening(claude):
    listener = claude.mod("CueListener")
    claude.tap((8, 1))
    claude.wait(1)
    return listener


@pytest.mark.parametrize("obstacle", ["escape", "subagent", "menu", "parked", "unwatched", "no listener"])
def test_cues_are_dark_where_one_would_be_dropped_wait_or_run_unseen(claude, obstacle):
    claude.finish()
    assert not claude.view.cues
    listener = listening(claude)
    assert claude.view.cues
    {
        "escape": lambda: claude.mod(isStopped=True),
        "subagent": lambda: claude.mod(showsSubagent=True),
        "menu": lambda: claude.status("waiting", "dialog open"),
        "parked": lambda: claude.status("idle", parkedJobId="job"),
        "unwatched": lambda: claude.status("idle", unwatched=True),
        "no listener": listener.on_gone,
    }[obstacle]()
    claude.tap(FIRST_CUE)
    assert not claude.view.cues and not listener.outputs


@pytest.mark.parametrize("control", [FIRST_CUE, RETRY])
def test_a_cue_that_was_dropped_says_why_and_can_be_sent_again(claude, control):
    claude.hook("StopFailure", prompt_id="p")
    claude.status("idle")
    for refusal in "a hook has refused it", None:
        listener = listening(claude)
        claude.tap(control)
        [receipt] = map(json.loads, listener.outputs)
        [sent] = map(json.loads, claude.hook("CueFetched", **receipt).outputs)
        claude.hook("CueTaken", message=refusal, **receipt)
        claude.mod("CueListener")
        assert (sent["text"], claude.view.undelivered or None) == ("Continue", refusal)
        assert bool(claude.view.cues) == bool(refusal)


def test_a_claude_that_was_suspended_does_not_get_an_old_cue(claude, mocker):
    mocker.patch.object(claude.hooks.agent.system, "now", lambda: claude.now)
    claude.finish()
    listener = listening(claude)
    claude.tap(FIRST_CUE)
    claude.wait(TIMEOUT)
    assert claude.hook("CueFetched", **json.loads(listener.outputs[0])).outputs == [b""]
    assert claude.view.undelivered == "Claude Code is not listening"


@pytest.mark.parametrize(
    ("cue", "text"),
    [("/clear", "`/clear`"), (" /usr/bin is odd\n/too", "`/usr/bin` is odd\n/too"), ("see /usr", "see /usr")],
)
def test_a_cue_never_starts_with_a_slash(cue, text):
    assert as_text(cue) == text
