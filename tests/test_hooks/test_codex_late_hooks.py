"""After a stall the daemon takes its clients in turns, so a call's end can overtake its hook's going."""

from tests.rig.listener import Listener


def hook(codex, event, command):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    return codex.hear({"hook_event_name": event, "session_id": "s", "cwd": "/work", "turn_id": "t"} | call)


def test_a_call_that_has_run_leaves_no_prompt_in_front_of_the_next():
    codex = Listener("codex")
    gave_up = hook(codex, "PermissionRequest", "make")
    hook(codex, "PostToolUse", "make")
    gave_up.on_gone()
    assert codex.look == "running"
    assert hook(codex, "PermissionRequest", "ls").outputs == []
    assert codex.look.endswith("ls")


def test_the_end_of_a_call_like_it_leaves_a_live_request_on_offer():
    codex = Listener("codex")
    waiting = hook(codex, "PermissionRequest", "make")
    hook(codex, "PostToolUse", "make")
    assert waiting.outputs == []
    assert codex.look.endswith("make")


def test_a_hook_that_goes_before_its_call_has_run_leaves_its_prompt():
    codex = Listener("codex")
    gave_up = hook(codex, "PermissionRequest", "make")
    hook(codex, "PostToolUse", "ls")
    gave_up.on_gone()
    assert codex.look == "waiting_for_approval"
