"""How Codex's transcripts settle what its hooks leave open."""

import json

import pytest
from msgspec.structs import replace

from hooks.codex import turn_news
from hooks.codex.adapter import REFUSED
from hooks.codex.hooked import transcript
from hooks.codex.server.dialect import Turn
from hooks.decoding.transcripts import TAIL
from hooks.sessions.feed import Observed
from hooks.system import System
from scenes.messages import Ask, Change, Mode, Prompted, Ran, Report, Withdraw
from scenes.model import State
from tests.rig.calls import Decoding

RUNNING = Report(State.RUNNING)


class Codex(System):
    """Each agent's transcript and turn are named after it."""

    def __init__(self):
        self.news, self.files = [], {"main": b"", "kid": b""}
        self.hooks = Decoding("codex", self.news.append, system=self)

    def read_tail(self, path, size):
        return self.files[path][-size:]

    def stamp_of(self, path):
        return len(self.files[path])

    def hook(self, event, who="main", **fields):
        fields = {"turn_id": who, "transcript_path": who, "agent_id": None if who == "main" else who} | fields
        self.hooks.hear(json.dumps({"hook_event_name": event, "session_id": "s"} | fields).encode())
        return self.look()

    def write(self, kind, who="main", **fields):
        line = {"type": "event_msg", "payload": {"type": kind, "turn_id": who} | fields}
        self.files[who] += json.dumps(line, separators=(",", ":")).encode() + b"\n"

    def record(self, kind, who="main", **fields):
        self.write(kind, who, **fields)
        return self.look()

    def begin(self, who="main", **fields):
        self.record("task_started", who, **fields)
        return self.hook("UserPromptSubmit", who, **fields)

    def look(self):
        self.hooks.look_again()
        return next(reversed(self.reports), None)

    def call(self, event, command, call_id=None):
        return self.hook(event, tool_name="Bash", tool_input={"command": command}, tool_use_id=call_id)

    def told(self, *kinds):
        return [each for each in self.news if isinstance(each, kinds)]

    @property
    def reports(self):
        return [replace(each, turn=None) for each in self.news if isinstance(each, Report)]


def test_a_turn_is_over_when_its_transcript_says_so():
    codex = Codex()
    assert codex.begin() == codex.hook("Stop", last_assistant_message="First.") == RUNNING
    assert codex.record("task_complete", turn_id="another") == RUNNING
    assert codex.record("task_complete", last_agent_message="Second.") == Report(State.SUCCESS, "Second.")
    codex.news.clear()
    assert codex.look() is None


def test_the_stop_hook_ends_a_turn_whose_transcript_we_do_not_understand():
    codex = Codex()
    codex.record("some_new_name")
    assert codex.hook("UserPromptSubmit") == RUNNING
    assert codex.hook("Stop") == Report(State.SUCCESS)


def test_a_last_record_that_is_too_long_to_read_does_not_leave_it_running():
    codex = Codex()
    codex.begin()
    codex.hook("Stop", last_assistant_message="Long.")
    assert codex.record("task_complete", last_agent_message="x" * TAIL) == Report(State.SUCCESS, "Long.")


def test_a_silent_subagent_outlasts_two_turns_of_its_parent():
    codex = Codex()
    codex.begin()
    codex.begin("kid")
    assert codex.record("task_complete") == RUNNING
    codex.begin(turn_id="second")
    assert codex.record("task_complete", turn_id="second", last_agent_message="Done.") == RUNNING
    assert codex.record("task_complete", "kid", error={"message": "No."}) == Report(State.SUCCESS, "Done.")


def test_a_turn_in_which_nothing_happened_was_refused():
    codex = Codex()
    codex.begin()
    assert codex.record("task_complete") == Report(State.CANCELLED, REFUSED)
    codex.begin(turn_id="command")
    codex.record("item_completed", turn_id="command")
    assert codex.record("task_complete", turn_id="command") == Report(State.SUCCESS)


def test_the_end_of_a_turn_is_no_result_once_the_next_has_started():
    codex = Codex()
    codex.begin()
    codex.write("task_complete", last_agent_message="First.")
    assert codex.record("task_started", turn_id="next") == RUNNING
    assert Report(State.SUCCESS, "First.") not in codex.reports
    assert codex.record("task_complete", turn_id="next", last_agent_message="Last.").message == "Last."


def test_a_chat_that_begins_with_a_goal_runs_although_it_has_had_no_prompt():
    codex = Codex()
    codex.write("task_started")
    assert codex.hook("SessionStart", source="startup") == codex.hook("Stop") == RUNNING


def test_each_command_that_has_run_is_told_once_with_whether_it_was_asked_about():
    codex = Codex()
    codex.begin()
    for name in "failing", "approved", "rejected":
        codex.call("PreToolUse", name, name)
    codex.call("PermissionRequest", "approved")
    codex.call("PermissionRequest", "rejected")
    codex.record("item_completed", item={"type": "CommandExecution", "id": "failing", "status": "failed"})
    codex.record("item_completed", item={"type": "CommandExecution", "id": "rejected", "status": "declined"})
    for name in "failing", "approved", "from before this daemon":
        codex.call("PostToolUse", name, name)
    codex.hook("Stop")
    assert codex.told(Ran) == [
        Ran("failing", failed=True),
        Ran("approved", asked=True),
        Ran("from before this daemon", asked=None),
    ]


@pytest.mark.parametrize("has_request", [False, True])
@pytest.mark.parametrize("teller", ["hook", "transcript"])
def test_a_command_from_before_this_daemon_ran_unasked_if_codex_is_unsupervised(teller, has_request):
    codex = Codex()
    if teller == "transcript":
        context = {"approval_policy": "on-request", "sandbox_policy": {"type": "danger-full-access"}}
        line = json.dumps({"type": "turn_context", "payload": context}, separators=(",", ":"))
        codex.files["main"] += line.encode() + b"\n"
    if has_request:
        codex.call("PermissionRequest", "make")
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "a"}
    codex.hook("PostToolUse", permission_mode="bypassPermissions" if teller == "hook" else "default", **call)
    codex.hook("Stop")
    assert codex.told(Ran) == [Ran("make", asked=None if has_request else False)]


@pytest.mark.parametrize("looks_between", [False, True])
def test_a_queued_prompt_does_not_swallow_the_result_before_it(looks_between):
    codex = Codex()
    codex.begin()
    codex.hook("Stop", last_assistant_message="First")
    codex.write("task_complete", last_agent_message="First")
    codex.write("task_started", turn_id="next")
    if looks_between:
        codex.look()
    codex.hook("UserPromptSubmit", turn_id="next", prompt="and then")
    result, running, prompted = codex.told(Report, Prompted)[-3:]
    assert (result.state, result.message) == (State.SUCCESS, "First")
    assert (running, prompted.text) == (RUNNING, "and then")


def test_an_end_that_a_hook_and_the_transcript_both_tell_has_one_name():
    codex = Codex()
    codex.begin()
    codex.hook("Interrupt")
    codex.call("PreToolUse", "late", "late")
    codex.record("turn_aborted")
    assert [each.turn for each in codex.told(Report) if each.state is State.CANCELLED] == ["main", "main"]


def test_a_launcher_on_another_machine_tells_of_a_plan_which_waits_for_the_next_prompt():
    there, codex = Codex(), Codex()
    there.write("task_started")
    there.write("item_completed", item={"type": "Plan", "text": "# Cart"})
    there.write("task_complete")
    observed = Observed(transcript.read(there.files["main"], None))
    codex.hook("UserPromptSubmit", prompt="plan it")
    codex.hook("Stop")
    codex.hooks.observe(observed)
    codex.hook("UserPromptSubmit", turn_id="next")
    codex.hooks.observe(observed)
    asked, settled = codex.told(Ask, Withdraw)
    assert (asked.request.kind, asked.request.detail, asked.request.id) == ("plan", "# Cart", settled.id)
    assert codex.told(Prompted)[0] == Prompted("plan it", tells_calls=False)


@pytest.mark.parametrize(
    ("verb", "text", "lines"),
    [
        ("add", "+a\n\n-b", (3, 0)),
        ("add", "", (0, 0)),
        ("delete", "a\nb\n", (0, 2)),
        ("update", "@@ -1,2 +1,3 @@\n a\n--- b\n+++ c\n+d\n", (2, 1)),
    ],
)
def test_the_lines_of_a_change(verb, text, lines):
    assert turn_news.change("f", verb, text) == Change("f", *lines)


@pytest.mark.parametrize(
    ("settings", "mode"),
    [
        (("on-request", "user", "readOnly", "default"), Mode("read only")),
        (("on-request", "user", "workspace-write", ""), Mode("workspace")),
        (("on-request", "auto_review", "workspaceWrite", ""), Mode("auto review", True)),
        (("never", "user", "read-only", ""), Mode("never asks", True)),
        (("on-request", "user", "danger-full-access", ""), Mode("full access", True)),
        (("never", "user", "dangerFullAccess", "plan"), Mode("plan", True)),
    ],
)
def test_a_mode_in_words(settings, mode):
    assert turn_news.mode(*settings) == mode


def test_the_end_of_a_servers_turn_is_known_to_less_than_a_second():
    turn = Turn("01a2d62c-16b7-7932-8558-fe35b961134b", "completed", completed_at=1798889543, duration_ms=79)
    assert (turn.ended, replace(turn, id="other").ended) == (1798889543.43, 1798889543)


def test_a_task_that_leaves_before_our_next_look_keeps_its_answer_or_its_failure():
    answered, failed = Codex(), Codex()
    answered.begin()
    answered.hook("Stop", last_assistant_message="Done.")
    failed.begin()
    failed.write("task_complete", error={"message": "No."})
    for codex in answered, failed:
        codex.hooks.decoder.conclude()
    assert [answered.reports[-1], failed.reports[-1]] == [
        Report(State.SUCCESS, "Done."),
        Report(State.ERROR, "No."),
    ]
