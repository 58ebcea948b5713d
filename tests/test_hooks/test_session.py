"""When the shared session shows a result, driven through Claude Code's decoder with no status file."""

import json
from types import SimpleNamespace

import pytest

from hooks.sessions.feed import Observed
from scenes.messages import Answer, Report, Stop
from scenes.model import Ending
from tests.rig.calls import Decoding

KID = {"agent_id": "kid"}


class Claude:
    def __init__(self, row=None):
        self.news = []
        self.hooks = Decoding("claude", self.news.append, row)

    def hook(self, event, **fields):
        return self.hooks.hear(json.dumps({"hook_event_name": event, "session_id": "s"} | fields).encode())

    @property
    def report(self):
        return [each for each in self.news if isinstance(each, Report)][-1]


def test_a_subagents_subagent_does_not_outlast_the_turn():
    claude = Claude()
    claude.hook("PreToolUse", tool_name="Agent", tool_use_id="1")
    claude.hook("PreToolUse", tool_name="Agent", tool_use_id="2", **KID)
    claude.hook("Stop")
    assert claude.report.state == "success"


def test_an_error_is_not_hidden_by_a_subagent_whose_end_we_might_never_hear():
    claude = Claude()
    claude.hook("PostToolUse", tool_name="Agent", tool_response={"isAsync": True, "agentId": "kid"})
    claude.hook("StopFailure")
    assert claude.report.state == "error"


@pytest.mark.parametrize(("end", "afterwards"), [("Stop", "idle"), ("StopFailure", "error")])
def test_after_a_dialog_a_failure_is_shown_again_and_a_success_is_not(end, afterwards):
    claude = Claude()
    claude.hook(end)
    claude.hook("Notification", notification_type="elicitation_dialog")
    claude.hook("Notification", notification_type="elicitation_complete")
    assert claude.report.state == afterwards


def test_a_turn_that_seemed_to_have_ended_during_a_restart_is_joined_at_its_next_call():
    claude = Claude(SimpleNamespace(may_have_ended=True))
    claude.hook("PostToolUse", **KID)
    assert claude.report.state == "idle"
    claude.hook("PostToolUse")
    assert claude.report.state == "running" and claude.report.stop


def test_stop_is_offered_again_as_soon_as_a_subagents_dialog_has_gone():
    claude = Claude()
    claude.hook("PreToolUse", tool_name="Agent", tool_use_id="1")
    asking = claude.hook("PermissionRequest", tool_name="Bash", **KID)
    assert claude.report.stop is None
    asking.on_gone()
    assert claude.report.stop


def test_stop_just_after_an_approval_waits_for_the_command_to_end():
    """The mod would otherwise move the command to the background, whose end starts another turn."""
    claude, call = Claude(), {"tool_name": "Bash", "tool_input": {"command": "make"}}
    claude.hook("PreToolUse", tool_use_id="1", **call)
    listener = claude.hook("TurnListener", turn_id="t")
    claude.hook("PermissionRequest", **call)
    claude.hooks.observe(
        Observed({"sessionId": "s", "status": "waiting", "statusUpdatedAt": 1, "since": 0.1})
    )
    (request_id,) = claude.hooks.decoder.session.requests
    claude.hooks.decoder.obey(Answer(request_id, Ending.CHOSEN, 1, 0))
    claude.hooks.decoder.obey(Stop(claude.report.stop, 2))
    assert listener.outputs == []
    claude.hook("PostToolUseFailure", tool_use_id="1", **call)
    assert (listener.outputs, claude.report.state) == ([b'{"abort":true}'], "cancelled")
