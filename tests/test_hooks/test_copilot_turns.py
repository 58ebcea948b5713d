"""What Copilot's extension, or else its transcript, tells of a whole turn."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from hooks.copilot import transcript
from hooks.sessions.feed import Observed
from scenes.messages import Change, Changed, Mode, Prompted, Quota, Ran, Report, Stalled, Window, Work
from scenes.model import State
from tests.rig.calls import Decoding
from tests.rig.listener import Listener
from tests.test_hooks.test_copilot import SHELL, Copilot
from tests.test_hooks.test_gemini import lines


def start(call, tool="bash"):
    return "tool.execution_start", {"toolCallId": call, "toolName": tool, "arguments": {"command": call}}


def complete(call, **data):
    return "tool.execution_complete", {"toolCallId": call, "success": True} | data


def exits(call, code=0):
    return complete(call, shellExecution={"exitCode": code})


def asks(call):
    return "permission.requested", {"requestId": call, "permissionRequest": SHELL | {"toolCallId": call}}


def answered(call, kind="approved", **data):
    return "permission.completed", {"requestId": call, "toolCallId": call, "result": {"kind": kind}} | data


def edits(path):
    lines = {"metrics": {"linesAdded": 2, "linesRemoved": 1}}
    return [start(path, "edit"), complete(path, fileEdits=[{"path": path}], toolTelemetry=lines)]


def hearing(*events):
    copilot = Copilot()
    for kind, data in events:
        copilot.hear({"type": kind, "data": data})
    return copilot


RUNS_ON = complete("a", result={"content": "<command started in background with shellId: 2>"})
READ = [start("b", "read_bash"), complete("b", result={"contents": [{"shellId": "2", "exitCode": 1}]})]


@pytest.mark.parametrize(
    ("events", "told"),
    [
        ([exits("a", 2)], [Ran("a", failed=True)]),
        ([asks("a"), answered("a"), exits("a")], [Ran("a", asked=True)]),
        ([asks("a"), answered("a", decisionSource="assisted_approval"), exits("a")], [Ran("a")]),
        ([asks("a"), answered("a", "denied-interactively-by-user"), ("assistant.idle", {})], []),
        ([complete("a", success=False)], []),
        ([("abort", {}), ("session.idle", {})], [Ran("a")]),
        ([asks("a"), ("abort", {})], []),
        ([RUNS_ON, ("assistant.idle", {})], [Ran("a")]),
        ([RUNS_ON, *READ, ("assistant.idle", {})], [Ran("a", failed=True)]),
    ],
)
def test_a_command_is_told_once_if_it_has_run(events, told):
    assert hearing(start("a"), *events).told(Ran) == told


def test_a_follower_does_not_know_whether_an_earlier_call_was_asked_about():
    copilot = Copilot()
    for kind, data in start("a"), ("user.message", {"content": "Old"}), exits("a"):
        copilot.hear({"type": kind, "data": data, "again": True})
    assert (copilot.told(Ran), copilot.told(Prompted)) == ([Ran("a", asked=None)], [])


def test_an_edit_outside_the_project_is_a_risk_but_its_own_plan_is_no_edit():
    copilot = hearing(*edits("/etc/motd"), *edits("/home/me/.copilot/session-state/s/plan.md"))
    assert copilot.told(Changed) == [Changed((Change("/etc/motd", 2, 1),))]
    assert copilot.told(Ran) == [Ran(words="Writes outside the project: /etc/motd", hold=True)]


def test_an_edit_of_our_own_settings_is_a_risk_even_in_the_project():
    path = "/work/.config/cuelight/settings.toml"
    assert hearing(*edits(path)).told(Ran) == [Ran(words=path, hold=True)]


def test_a_queued_prompt_after_escape_has_a_record_of_its_own():
    copilot = hearing(("abort", {}), ("user.message", {"content": "Next", "delivery": "queued"}))
    last = [getattr(each, "state", each) for each in copilot.told(Report | Prompted)[-3:]]
    assert last == [State.CANCELLED, State.RUNNING, Prompted("Next")]


@pytest.mark.parametrize(
    ("status", "reason"),
    [(429, "rate limit"), (503, "retrying after error 503"), (None, "retrying its connection"), (400, "")],
)
def test_it_is_stalled_while_it_waits_to_try_again(status, reason):
    copilot = hearing(("model.call_failure", {"statusCode": status}))
    assert copilot.told(Stalled) == [Stalled(reason)]
    copilot.event("assistant.turn_retry")
    assert copilot.told(Stalled)[-1] == Stalled()


def test_a_failure_with_its_quota_used_up_says_when_that_resets_and_what_runs_on():
    copilot = hearing(("session.error", {"message": "No quota"}), ("assistant.idle", {}))
    snapshots = {
        "premium_interactions": {"remainingPercentage": 0, "resetDateEpochMs": 9000},
        "chat": {"remainingPercentage": 100, "isUnlimitedEntitlement": True},
    }
    tasks = [
        {"type": "shell", "status": each, "executionMode": "background"} for each in ("running", "failed")
    ]
    copilot.reply({"snapshots": snapshots, "tasks": tasks})
    assert copilot.told(Quota)[-1] == Quota((Window("month", 1, 9),))
    assert (copilot.told(Stalled)[-1], copilot.told(Work)[-1].background) == (Stalled("usage limit", 9), 1)


def test_the_mode_has_its_permissions_and_how_it_works():
    copilot = hearing(
        ("session.permissions_changed", {"mode": "allow-all"}),
        ("session.mode_changed", {"newMode": "plan"}),
        ("session.permissions_changed", {"mode": "manual"}),
        ("tools_allowed", {}),
    )
    assert copilot.told(Mode)[-4:] == [
        Mode("allow all", True),
        Mode("plan, allow all", True),
        Mode("plan, manual"),
        Mode("plan, allow tools", True),
    ]


def test_a_cue_is_offered_only_while_its_terminal_is_known_to_show_it():
    copilot = hearing(("assistant.idle", {}))
    offers = [copilot.report.cue]
    for shown in True, False:
        copilot.event("screen", shown=shown)
        offers.append(copilot.report.cue)
    assert list(map(bool, offers)) == [False, True, False]


class Hooks(Listener):
    def __init__(self):
        super().__init__("copilot")
        self.records = [{}]

    def hook(self, event, **fields):
        self.wait(1)
        self.hear({"hook_event_name": event, "session_id": "s", "cwd": "/work"} | fields)

    def write(self, *events):
        self.records += [{"type": kind, "data": data, "timestamp": self.stamp} for kind, data in events]
        clock = SimpleNamespace(steady_time=float)
        self.hooks.observe(Observed(transcript.read(lines(*self.records), clock)))

    @property
    def stamp(self):
        return datetime.fromtimestamp(self.now, UTC).isoformat()


@pytest.mark.parametrize("ending", [("hook.end", {"hookType": "agentStop"}), ("abort", {})])
@pytest.mark.parametrize("has_caught_up", [False, True])
def test_a_turn_that_is_taken_over_does_not_get_the_ending_of_the_one_before(ending, has_caught_up):
    copilot = Hooks()
    copilot.hook("UserPromptSubmit", prompt="One")
    copilot.write(("user.message", {}), ("assistant.message", {"content": "Earlier"}), ending)
    if ending[0] != "abort":
        copilot.hook("Stop")
    copilot.hook("UserPromptSubmit", prompt="Two")
    copilot.hooks = Decoding("copilot", copilot._say, copilot.row)
    copilot.wait(1)
    if has_caught_up:
        copilot.write(("user.message", {}), ending)
        assert (copilot.row.turn.record.prompt, copilot.row.turn.record.result) == ("Two", "")
    else:
        for _ in range(2):
            copilot.write()
            assert (copilot.look, copilot.row.turn.record.prompt) == ("running", "One")


def test_hooks_alone_take_each_call_once_from_the_transcript_and_an_answer_that_comes_late():
    copilot = Hooks()
    copilot.write(start("earlier"), exits("earlier", 1), ("assistant.message", {"content": "Earlier"}))
    copilot.hook("UserPromptSubmit", prompt="Fix it")
    copilot.write()
    copilot.hook("Stop")
    assert copilot.row.turn.record.result == ""
    copilot.write(("user.message", {}), start("rm -rf x"), exits("rm -rf x", 1), *edits("/work/a"))
    first = copilot.row.turn
    copilot.write(("assistant.message", {"content": "One\n\nTwo?"}))
    record = copilot.row.turn.record
    assert (copilot.row.turn, record.prompt, record.result, record.asks) == (
        first,
        "Fix it",
        "One\n\nTwo?",
        True,
    )
    assert (record.commands, record.failed, record.risky) == (1, ("rm -rf x",), ("rm -rf x",))
    assert (record.files, record.added, record.removed) == (1, 2, 1)
