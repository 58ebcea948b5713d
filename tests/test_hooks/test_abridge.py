"""Large payloads, cut down to size without hiding that they were."""

import json

import pytest

from hooks.claude.session import ClaudeSession
from hooks.codex.session import CodexSession
from hooks.decoding.payload import read_payload
from tests.test_hooks.test_grants import HOLD, KEYBOARD, Conversation

LONG = "x" * 200_000


@pytest.mark.parametrize("dialect", [ClaudeSession, CodexSession])
@pytest.mark.parametrize(
    ("arguments", "needs", "start"),
    [
        ({"text": LONG, "host": "prod"}, HOLD, "Too long to show whole: On prod"),
        ({"rows": [0] * 2001}, KEYBOARD, "Too large to read"),
        ({str(number): LONG for number in range(6)}, KEYBOARD, "Too large to read"),
        (json.loads('{"a":' * 70 + "0" + "}" * 70), KEYBOARD, "Too large to read"),
    ],
)
def test_what_was_cut_needs_a_hold_and_what_was_lost_needs_the_keyboard(dialect, arguments, needs, start):
    found, summary = Conversation(dialect).ask("mcp__db__put", arguments)
    assert found == needs and summary.startswith(start)


def test_what_must_be_sent_back_whole_is_never_sent_back_cut():
    question = {"question": "Which?", "options": [{"label": "A", "preview": LONG}]}
    assert Conversation(ClaudeSession).ask("ExitPlanMode", {"plan": LONG})[0] == KEYBOARD
    assert Conversation(ClaudeSession).ask("AskUserQuestion", {"questions": [question]})[0] == KEYBOARD


def test_a_huge_response_keeps_its_flags_and_ids():
    response = {"prompt": LONG, "isAsync": True, "agentId": "a1"}
    body = json.dumps({"hook_event_name": "PostToolUse", "session_id": "s", "tool_response": response})
    assert json.loads(bytes(read_payload(body.encode()).tool_response)) == {"isAsync": True, "agentId": "a1"}
