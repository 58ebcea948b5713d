"""Any run of hook payloads, however odd, against a real board."""

import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hooks.claude.session import ClaudeSession
from hooks.codex.exec_stream import read_step
from hooks.codex.session import CodexSession
from hooks.definitions import EVENTS
from hooks.patience import Patience
from hooks.payload import Payload
from scenes.events import Outcome, Said
from tests.test_scenes.table import Table, agent

WORDS = "command questions question options label plan file_path content url type item text message error"
TOOLS = "Bash AskUserQuestion ExitPlanMode Agent apply_patch write_stdin Write WebFetch mcp__a__b"
anything = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 1) | st.text(max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS.split()), inner),
    max_leaves=8,
)
payloads = st.fixed_dictionaries(
    {
        "hook_event_name": st.just("PermissionRequest") | st.sampled_from(EVENTS["claude"] + EVENTS["codex"]),
        "session_id": st.just("s"),
        "tool_name": st.sampled_from(TOOLS.split()),
    },
    optional={"agent_id": st.just("child")}
    | dict.fromkeys(["tool_input", "tool_response", "source", "error"], anything),
)


class Call:
    patience, is_repeat, on_gone = Patience(None, 60), False, None

    def __init__(self, started):
        self.started, self.outputs = started, []

    def reply(self, output=b"", delivered=None):
        self.outputs.append(output)


@pytest.mark.parametrize("dialect", [CodexSession, ClaudeSession])
@given(st.lists(payloads, max_size=6))
def test_with_no_press_every_hook_returns_once_with_no_decision(dialect, payloads):
    table, calls = Table("pad"), []

    def deliver():
        while table.effects:
            if isinstance(effect := table.effects.pop(0), Outcome):
                effect.source(effect.order)

    session = dialect(lambda news, source: table.apply(Said(agent("s"), news, source)))
    for payload in payloads:
        calls.append(Call(table.now))
        session.hear(msgspec.json.decode(json.dumps(payload), type=Payload), calls[-1])
        deliver()
    table.wait(61)
    deliver()
    assert [call.outputs for call in calls] == [[b""]] * len(calls)


@given(st.binary(max_size=20) | anything.map(lambda value: json.dumps(value).encode()))
def test_an_odd_line_from_codex_exec_is_no_result(line):
    assert read_step(line).state is None
