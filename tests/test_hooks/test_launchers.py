"""The rule for whether a launcher has started a process."""

import pytest

from hooks.agent_process import Origin
from hooks.routing.launchers import Launcher
from scenes.model import AgentId


@pytest.mark.parametrize(
    ("agent_pid", "origin", "has_started"),
    [
        pytest.param(None, Origin(11, "a", (11, 10)), True, id="its child"),
        pytest.param(None, Origin(12, "a", (12, 11, 10)), True, id="below a wrapper"),
        pytest.param(None, Origin(11, "a"), True, id="the first heard from where we cannot look"),
        pytest.param(None, Origin(31, "a", (31, 30, 1)), False, id="only the variable"),
        pytest.param(None, Origin(11, "", (11, 10)), False, id="no variable"),
        pytest.param(11, Origin(11, "a"), True, id="its agent"),
        pytest.param(11, Origin(12, "a", (12, 11, 10)), False, id="an agent below its agent"),
        pytest.param(11, Origin(11, "c"), False, id="the same pid in another container"),
    ],
)
def test_a_launcher_before_and_after_it_knows_its_agent(agent_pid, origin, has_started):
    assert Launcher(AgentId("", "toy", "a"), 10, agent_pid).has_started(origin) is has_started
