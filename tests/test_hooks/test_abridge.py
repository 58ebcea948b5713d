"""Large payloads, cut down to size without hiding that they were."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hooks.claude.payload import ClaudePayload
from hooks.decoding.cutter import KEPT_START, MOST_BYTES, PIECE, Cutter
from hooks.relaying import CUT, KEPT, KEPT_END
from scenes.model import LONGEST_DETAIL
from scenes.turns.result import CUT_MARK, whole
from tests.test_hooks.test_grants import HOLD, KEYBOARD, Conversation

LONG = "x" * 250_000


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
        st.tuples(st.text('a"\\\n\xe9\u20ac\U0001f600,[{u', max_size=7), st.integers(0, 200_000)), max_size=3
    ),
    st.booleans(),
    st.integers(20_000, 200_000),
)
def test_a_string_is_whole_or_else_its_ends_are_kept_and_it_is_too_long_to_show(parts, is_escaped, step):
    texts = [text * times for text, times in parts]
    sent = json.dumps({"texts": texts, "last": 1}, ensure_ascii=is_escaped).encode()
    message = json.loads(cut(sent, step))
    assert message["last"] == 1
    for text, kept in zip(texts, message["texts"], strict=True):
        start, end = KEPT_START // 12, KEPT_END // 12
        assert (kept[:start], kept[-end:]) == (text[:start], text[-end:])
        assert kept == text or len(kept) > 2 * LONGEST_DETAIL
        assert kept == text or len(json.dumps(text, ensure_ascii=is_escaped).encode()) > KEPT_START + KEPT_END


@pytest.mark.parametrize("bulk", [[0] * 500_000, ["x" * 50_000] * 120], ids=["many parts", "many bytes"])
def test_a_payload_that_stays_too_large_still_says_whose_it_is(bulk):
    fields = {
        "hook_event_name": "PermissionRequest",
        "session_id": "s",
        "tool_input": bulk,
        "tool_use_id": "7",
    }
    payload = ClaudePayload.read(cut(json.dumps(fields).encode()))
    assert (payload.session_id, payload.tool_use_id, payload.input_is_lost) == ("s", "7", True)


def as_the_relay_cuts(fields, is_escaped=False):
    data = json.dumps({"session_id": "s"} | fields, ensure_ascii=is_escaped).encode()
    return ClaudePayload.read(cut(data[:KEPT] + CUT + data[-KEPT_END:]))


@pytest.mark.parametrize("is_escaped", [False, True])
@pytest.mark.parametrize("shift", range(13))
def test_a_result_keeps_its_end_wherever_in_an_escape_the_relay_has_cut_it(shift, is_escaped):
    text = "x" * shift + '\\"\U0001f600\n\u20ac' * 100_000 + "y" * shift + " Which?"
    payload = as_the_relay_cuts({"hook_event_name": "Stop", "last_assistant_message": text}, is_escaped)
    assert whole(payload.last_assistant_message) == CUT_MARK + text[len(CUT_MARK) - LONGEST_DETAIL :]


@pytest.mark.parametrize("key", ["command", "tool_input", "tool_name", "transcript_path", "tool_response"])
def test_nothing_is_made_of_the_ends_of_a_request_that_the_relay_has_cut(key):
    arguments = {key: "x" * 2_000_000, "hidden": True, "other": "y" * 2_000_000}
    payload = as_the_relay_cuts({"hook_event_name": "PermissionRequest", "tool_input": arguments})
    assert (payload.tool_input, payload.tool_name, payload.input_is_lost) == (None, "", True)
