"""Copilot's session and requests, in the shapes that the real one does not give on demand."""

from posixpath import normpath

import pytest

from hooks.copilot import requests
from hooks.copilot.plugin_decoder import Decoder as CopilotDecoder
from hooks.requests.project import Project
from scenes.messages import Receipt
from scenes.model import State
from tests.rig.plugin import Plugin

SHELL = {"kind": "shell", "fullCommandText": "ls"}
WRITE = {"kind": "write", "fileName": "/work/a", "diff": "-x"}


class Copilot(Plugin):
    def __init__(self, *pending):
        super().__init__(CopilotDecoder)
        self.event("started", sessionId="s", directory="/work")
        self.reply({"items": list(pending), "processing": True})

    def event(self, kind, agent=None, **data):
        self.hear({"type": kind, "data": data, "agentId": agent})


@pytest.mark.parametrize(
    ("call", "arguments", "summary", "needs"),
    [
        (SHELL, {"mode": "async"}, "In the background: ls", "tap"),
        (SHELL | {"requestSandboxBypass": True}, None, "Leaves the sandbox: ls", "hold"),
        (SHELL | {"resolvedWorkingDirectory": "/etc"}, None, "In /etc: ls", "hold"),
        (SHELL | {"sandboxPathGrant": {"path": "/"}}, None, "Its policy wants the keyboard: ls", "keyboard"),
        (SHELL | {"managedApprovalRequired": True}, None, "Its policy wants the keyboard: ls", "keyboard"),
        (WRITE | {"fileEdits": [{"before": {"path": "/work/a"}}]}, None, "delete /work/a", "tap"),
        (WRITE | {"resolvedPath": "/etc/a"}, None, "Writes outside the project: /work/a", "hold"),
        (WRITE | {"newFileContents": "x" * 400_000}, None, "/work/a", "tap"),
        ({"kind": "mcp", "toolName": "db-run", "args": {"host": "prod"}}, None, "On prod: db-run", "hold"),
        ({"kind": "memory", "fact": "x"}, None, "May grant more than this call: memory", "keyboard"),
        ({"kind": "shell", "command": "ls"}, None, "May grant more than this call: shell", "keyboard"),
    ],
)
def test_what_a_permission_shows_and_needs(call, arguments, summary, needs):
    request = requests.approval("1", {"permissionRequest": call}, arguments, Project("/work", normpath))
    assert request.summary.startswith(summary)
    assert needs == ("keyboard" if request.keyboard_only else "hold" if request.hold else "tap")


def test_a_plan_that_cannot_be_interactive_and_forms_that_we_cannot_fill_are_left_to_the_keyboard():
    assert requests.plan("1", {"summary": "x", "actions": ["autopilot"]}).keyboard_only
    text = {"requestedSchema": {"properties": {"a": {"type": "string"}}}}
    assert not requests.question("1", text).keyboard_only
    assert requests.question("1", text | {"elicitationSource": "server"}).keyboard_only
    assert requests.question(
        "1", {"requestedSchema": {"properties": {"a": {"type": "number"}}}}
    ).keyboard_only


def test_it_takes_up_a_turn_and_a_request_from_before_it_joined():
    copilot = Copilot({"requestId": "r", "request": {"kind": "commands", "fullCommandText": "make"}})
    assert (copilot.report.state, copilot.requests["r"].summary) == (State.RUNNING, "make")


def test_a_request_that_a_hook_has_settled_is_not_shown():
    copilot = Copilot()
    copilot.event("permission.requested", requestId="r", permissionRequest=SHELL, resolvedByHook=True)
    assert copilot.requests == {}


def test_it_runs_for_as_long_as_a_background_subagent_does_with_stop_dark():
    copilot = Copilot()
    copilot.event("subagent.started", agent="kid")
    copilot.event("assistant.idle")
    assert (copilot.report.state, copilot.report.stop) == (State.RUNNING, None)
    copilot.event("subagent.completed", agent="kid")
    assert copilot.report.state is State.SUCCESS


@pytest.mark.parametrize("result", [{"error": "No such method"}, {"value": {"success": False}}])
def test_an_answer_that_is_not_taken_leaves_only_lights(result):
    copilot = Copilot()
    copilot.event("permission.requested", requestId="r", permissionRequest=SHELL)
    copilot.press("r", 0)
    copilot.reply(**result)
    copilot.wait()
    assert (
        copilot.requests["r"].keyboard_only and copilot.troubles and copilot.receipts == [Receipt(1, False)]
    )


@pytest.mark.parametrize("last", ["session.autopilot_stopped", "session.idle", "session.mode_changed"])
def test_autopilot_is_done_only_once_it_stops(last):
    copilot = Copilot()
    for _ in range(3):
        copilot.event("user.message", agentMode="autopilot")
        copilot.event("assistant.idle")
        assert (copilot.report.state, copilot.report.stop) == (State.RUNNING, None)
    copilot.event(last)
    assert copilot.report.state is State.SUCCESS


def test_compacting_in_the_background_holds_no_result_back():
    copilot = Copilot()
    copilot.event("session.compaction_start", trigger="threshold")
    copilot.event("assistant.idle")
    assert copilot.report.state is State.SUCCESS
