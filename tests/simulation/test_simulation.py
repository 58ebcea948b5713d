import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rig.desk import ROOT
from tests.simulation.__main__ import replay, simulate
from tests.simulation.checker import PROMISES
from tests.simulation.episode import AGENTS, Mix, run_episode
from tests.simulation.hook_agents import PlainClaude
from tests.simulation.sabotage import BREAKS, a_lit_approve_does_nothing

MOST_EPISODES = 8  # A fault is caught in the first or second, until a change shuffles the random numbers.
FAULTS = {
    *("late message", "late press", "lost release", "double tap", "palm", "stall in mid-press"),
    *("daemon stalls", "daemon restarts", "daemon crashes", "machine sleeps", "settings reload"),
    *("midi process stalls", "midi process crashes", "page reloads", "clock is set"),
    *("surface comes or goes", "every surface goes", "another program paints", "device is lent"),
    *("agent is killed", "lease is cut", "payload is bad", "agent answers itself"),
}


def test_every_promise_is_kept_and_every_agent_fault_and_check_has_its_turn():
    results = [run_episode(1, number) for number in range(16)]
    assert [result.failure for result in results if result.failure] == []

    def seen(group):
        return {kind for result in results for of, kind in +result.counts if of == group}

    assert seen("requests") == {agent.__name__ for agent in AGENTS}
    assert seen("decisions") == {"approve", "reject", "option"}
    assert seen("orders") == {"stop", "retry", "cue"}
    assert seen("faults") == FAULTS
    assert {int(check[0]) for check in seen("checks")} == set(PROMISES)
    assert {"6: so it is after a restart", "6: Next leads to a result only after the requests"} <= seen(
        "checks"
    )


def test_a_dialog_is_offered_again_after_the_clock_is_set_and_the_daemon_restarts():
    mix = Mix(
        agents={PlainClaude: 1}, faults=("clock_is_set", "daemon_restarts"), is_attended=False, requests=20
    )
    assert [
        result.failure for number in range(3) if (result := run_episode(1, number, mix=mix)).failure
    ] == []


@pytest.mark.parametrize("fault", BREAKS, ids=lambda fault: fault.__name__)
def test_the_checker_catches(fault):
    promise, words, mix = BREAKS[fault]
    with fault():
        results = (run_episode(1, number, mix=mix) for number in range(MOST_EPISODES))
        assert any(result.promise == promise and words in result.failure for result in results)


def test_each_promise_has_a_fault_that_breaks_it():
    assert {promise for promise, *_ in BREAKS.values()} == set(PROMISES)


def test_an_episode_replays_exactly_in_another_process():
    """That process has another seed for its hashes, and has run no episode before."""
    other = run_episode(8, 3, with_trace=True, mix=Mix(requests=20)).trace
    trace = run_episode(7, 3, with_trace=True).trace
    replayed = subprocess.run(
        [sys.executable, "-m", "tests.simulation", "--seed", "7", "--episode", "3"],
        env=os.environ | {"PYTHONHASHSEED": "random"},
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=True,
    )
    assert replayed.stdout.splitlines() == [*trace, "Every promise was kept."]
    assert len(trace) > 1000
    assert trace[: len(other)] != other


def test_a_failure_says_how_to_replay_it_and_the_replay_ends_the_same_way(capsys):
    with a_lit_approve_does_nothing():
        assert not simulate(seed=1, requests=750, jobs=1)
        report, _, rest = capsys.readouterr().out.partition(
            "Replay: python -m tests.simulation --seed 1 --episode "
        )
        assert not replay(1, int(rest.split()[0]))
    assert "a finger lands on" in report
    assert "Promise 2 (Lit means live) is broken" in report
    assert capsys.readouterr().out.endswith(report)


def test_the_checker_imports_nothing_of_cuelight():
    imported = set()
    for name in "checker.py", "facts.py":
        for node in ast.walk(ast.parse(Path(__file__).with_name(name).read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported |= (
                    {node.module} if isinstance(node, ast.ImportFrom) else {each.name for each in node.names}
                )
    assert {name for name in imported if name not in sys.stdlib_module_names} == {"tests.simulation.facts"}
