"""The rule for whose row a process belongs on."""

import pytest

from hooks.routing.origin import Launcher, Origin, launcher_of
from scenes.model import AgentId

A, B = AgentId("", "claude", "a"), AgentId("", "claude", "b")


@pytest.mark.parametrize(
    ("origin", "lease"),
    [
        pytest.param(Origin(11, "a", ancestors=(11, 10)), A, id="its child"),
        pytest.param(Origin(12, "a", ancestors=(12, 11, 10)), A, id="below a wrapper"),
        pytest.param(Origin(11, "a"), A, id="the first heard from where we cannot look"),
        pytest.param(Origin(31, "a", ancestors=(31, 30, 1)), None, id="only the variable"),
        pytest.param(Origin(11, "", ancestors=(11, 10)), None, id="no variable"),
        pytest.param(Origin(12, "a", job="j"), None, id="a worker"),
    ],
)
def test_before_a_launcher_knows_its_agent(origin, lease):
    found = launcher_of(origin, [Launcher(B, 20), Launcher(A, 10)])
    assert (found and found.lease) == lease


@pytest.mark.parametrize(
    ("origin", "lease"),
    [
        pytest.param(Origin(11, "a"), A, id="its agent"),
        pytest.param(Origin(11, "a", job="inherited"), A, id="its agent, started from a worker's shell"),
        pytest.param(Origin(12, "a", ancestors=(12, 11, 10)), None, id="an agent below its agent"),
        pytest.param(Origin(11, "c"), None, id="the same pid in another container"),
        pytest.param(Origin(40, "a", job="of-b"), B, id="b's worker in a's environment"),
        pytest.param(Origin(41, "a", job="of-b"), None, id="an agent below that worker"),
        pytest.param(Origin(40, "a", job="other"), None, id="another job"),
    ],
)
def test_once_launchers_know_their_processes(origin, lease):
    found = launcher_of(origin, [Launcher(A, 10, 11), Launcher(B, 20, 21, "of-b", 40)])
    assert (found and found.lease) == lease
