"""Payloads and events of the shapes that agents send, with any one part of them replaced by anything."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hooks.claude.install import EVENTS as CLAUDES
from hooks.codex.exec_stream import read_step
from hooks.codex.install import EVENTS as CODEXS
from scenes.model import State
from tests.rig.listener import Listener

EVENTS = sorted({*CLAUDES, *CODEXS, "BeforeTool"})
OPTIONS = [{"label": "A", "description": "a"}, {"label": "B"}]
TOOLS = {
    "Bash": {"command": "ls", "description": "List"},
    "AskUserQuestion": {"questions": [{"question": "Which?", "options": OPTIONS}]},
    "request_user_input": {"questions": [{"question": "Which?", "options": OPTIONS}]},
    "ExitPlanMode": {"plan": "Do it."},
    "Agent": {"prompt": "Go", "isolation": "remote"},
    "apply_patch": {"command": "*** Add File: a\n+b"},
    "write_stdin": {"chars": "y\n"},
    "Write": {"file_path": "a", "content": "b"},
    "WebFetch": {"url": "https://example.org"},
    "mcp__a__b": {"host": "db", "cmd": ["ls", "-l"]},
}
# Each with the state, the answer and the remark that it stands for.
EXEC_EVENTS = [
    ({"type": "thread.started", "thread_id": "t"}, None, "", ""),
    (
        {"type": "item.started", "item": {"type": "command_execution", "command": "ls"}},
        None,
        "",
        "$ ls",
    ),
    ({"type": "item.completed", "item": {"type": "agent_message", "text": "Hi"}}, None, "Hi", ""),
    (
        {"type": "item.completed", "item": {"type": "file_change", "changes": [{"path": "a"}]}},
        None,
        "",
        "changed a",
    ),
    ({"type": "item.completed", "item": {"type": "error", "message": "A warning"}}, None, "", "A warning"),
    ({"type": "error", "message": "Retrying"}, None, "", "Retrying"),
    ({"type": "turn.completed"}, State.SUCCESS, "", ""),
    ({"type": "turn.failed", "error": {"message": "No"}}, State.ERROR, "", "The turn failed: No"),
]

anything = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 1) | st.text(max_size=6),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


def damaged(value):
    """The value itself, or a copy in which one part at any depth is something else."""
    if isinstance(value, dict):
        parts = [damaged(part).map(lambda new, key=key: value | {key: new}) for key, part in value.items()]
    elif isinstance(value, list):
        parts = [damaged(value[0]).map(lambda new: [new, *value[1:]])]
    else:
        parts = []
    return st.one_of(st.just(value), *parts, anything)


def payloads_for(tool):
    return st.fixed_dictionaries(
        {
            "hook_event_name": st.just("PermissionRequest") | st.sampled_from(EVENTS),
            "session_id": st.just("s"),
            "tool_name": st.just(tool),
            "tool_input": damaged(TOOLS[tool]),
        },
        optional={
            "agent_id": st.just("child"),
            "tool_response": damaged({"isAsync": True, "agentId": "child"}),
            "source": damaged("compact"),
            "error": anything,
        },
    )


@pytest.mark.parametrize("kind", ["codex", "claude"])
@given(st.lists(st.one_of(*map(payloads_for, TOOLS)), max_size=6))
def test_with_no_press_every_hook_returns_once_with_no_decision(kind, payloads):
    listener = Listener(kind)
    calls = [listener.hear(payload) for payload in payloads]
    listener.wait(61)
    assert [call.outputs for call in calls] == [[b""]] * len(calls)


@pytest.mark.parametrize(("event", "state", "answer", "remark"), EXEC_EVENTS)
def test_the_events_of_codex_exec(event, state, answer, remark):
    step = read_step(json.dumps(event).encode())
    assert (step.state, step.answer, step.remark) == (state, answer, remark)


@given(st.one_of(damaged(event) for event, *_ in EXEC_EVENTS))
def test_only_the_end_of_a_turn_is_a_result_of_codex_exec(event):
    step = read_step(json.dumps(event).encode())
    kind = event.get("type") if isinstance(event, dict) else None
    assert (step.state is State.SUCCESS, step.state is State.ERROR) == (
        kind == "turn.completed",
        kind == "turn.failed",
    )
    assert all(isinstance(text, str) for text in (step.thread, step.answer, step.remark))
