"""Large payloads, cut down to size without hiding that they were."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hooks.claude.payload import ClaudePayload
from hooks.decoding.cutter import LONGEST_STRING, MOST_BYTES, PIECE, Cutter
from scenes.model import LONGEST_DETAIL
from tests.test_hooks.test_grants import HOLD, KEYBOARD, Conversation

LONG = "x" * 200_000


@pytest.mark.parametrize("kind", ["claude", "codex"])
@pytest.mark.parametrize(
    ("arguments", "needs", "start"),
    [
        ({"text": LONG, "host": "prod"}, HOLD, "Too long to show whole: On prod"),
        ({"rows": [0] * 2001}, KEYBOARD, "Too large to read"),
        ({str(number): LONG for number in range(6)}, KEYBOARD, "Too large to read"),
        (json.loads('{"a":' * 70 + "0" + "}" * 70), KEYBOARD, "Too large to read"),
    ],
)
def test_what_was_cut_needs_a_hold_and_what_was_lost_needs_the_keyboard(kind, arguments, needs, start):
    found, summary = Conversation(kind).ask("mcp__db__put", arguments)
    assert found == needs and summary.startswith(start)


def test_what_must_be_sent_back_whole_is_never_sent_back_cut():
    question = {"question": "Which?", "options": [{"label": "A", "preview": LONG}]}
    assert Conversation("claude").ask("ExitPlanMode", {"plan": LONG})[0] == KEYBOARD
    assert Conversation("claude").ask("AskUserQuestion", {"questions": [question]})[0] == KEYBOARD


def test_a_huge_response_keeps_its_flags_and_ids():
    response = {"prompt": LONG * 20, "isAsync": True, "agentId": "a1"}
    body = json.dumps({"hook_event_name": "PostToolUse", "session_id": "s", "tool_response": response})
    kept = json.loads(bytes(ClaudePayload.read(cut(body.encode())).tool_response))
    assert (kept["isAsync"], kept["agentId"]) == (True, "a1")


def cut(data, step=50_000):
    cutter = Cutter()
    for start in range(0, len(data), step):
        cutter.add(data[start : start + step])
        assert cutter.size <= MOST_BYTES + 2 * PIECE + step
    return cutter.finish()


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.text('a"\\\n\xe9\u20ac\U0001f600,[{u', max_size=7), st.integers(0, 130_000)), max_size=3
    ),
    st.booleans(),
    st.integers(20_000, 200_000),
)
def test_a_string_is_whole_or_else_its_start_is_kept_and_it_is_too_long_to_show(parts, is_escaped, step):
    texts = [text * times for text, times in parts]
    sent = json.dumps({"texts": texts, "last": 1}, ensure_ascii=is_escaped).encode()
    message = json.loads(cut(sent, step))
    assert message["last"] == 1
    for text, kept in zip(texts, message["texts"], strict=True):
        start = LONGEST_STRING // 12
        assert kept == text or (kept[:start] == text[:start] and len(kept) > LONGEST_DETAIL)
        assert kept == text or len(json.dumps(text, ensure_ascii=is_escaped).encode()) > LONGEST_STRING


@pytest.mark.parametrize("bulk", [[0] * 500_000, ["x" * 50_000] * 100], ids=["many parts", "many bytes"])
def test_a_payload_that_stays_too_large_still_says_whose_it_is(bulk):
    fields = {
        "hook_event_name": "PermissionRequest",
        "session_id": "s",
        "tool_input": bulk,
        "tool_use_id": "7",
    }
    payload = ClaudePayload.read(cut(json.dumps(fields).encode()))
    assert (payload.session_id, payload.tool_use_id, payload.input_is_lost) == ("s", "7", True)
