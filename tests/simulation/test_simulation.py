import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rig.desk import ROOT
from tests.simulation import agents, episode
from tests.simulation.__main__ import replay, simulate
from tests.simulation.checker import PROMISES
from tests.simulation.episode import AGENTS, run_episode
from tests.simulation.hook_agents import CodexHooks
from tests.simulation.sabotage import BREAKS, there_is_no_guard
from tests.simulation.surfaces import Grid

MOST_EPISODES = 150  # in which a fault must be caught; most are caught in the first few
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
    assert seen("faults") == FAULTS
    assert {int(check[0]) for check in seen("checks")} == set(PROMISES)
    assert "6: so it is after a restart" in seen("checks")


@pytest.mark.parametrize("fault", BREAKS, ids=lambda fault: fault.__name__)
def test_the_checker_catches(fault, monkeypatch):
    promise, words = BREAKS[fault]
    # The usual mix catches each too, but these narrower ones take fewer episodes.
    if promise == 1:
        monkeypatch.setattr(episode, "DESKS", [(Grid,)])
        monkeypatch.setattr(agents, "RISKY", 0.6)
    elif promise == 3:
        monkeypatch.setattr(episode, "AGENTS", {CodexHooks: 1})
    with fault():
        results = (run_episode(1, number) for number in range(MOST_EPISODES))
        assert any(result.promise == promise and words in result.failure for result in results)


def test_each_promise_has_a_fault_that_breaks_it():
    assert {promise for promise, _ in BREAKS.values()} == set(PROMISES)


@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_an_episode_replays_exactly_in_another_process(hash_seed):
    run_episode(7, 0)  # what has run before must not matter
    trace = run_episode(7, 3, with_trace=True).trace
    replayed = subprocess.run(
        [sys.executable, "-m", "tests.simulation", "--seed", "7", "--episode", "3"],
        env=os.environ | {"PYTHONHASHSEED": hash_seed},
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=True,
    )
    assert replayed.stdout.splitlines() == [*trace, "Every promise was kept."]
    assert len(trace) > 1000
    assert trace != run_episode(8, 3, with_trace=True).trace


def test_a_failure_says_how_to_replay_it_and_the_replay_ends_the_same_way(capsys):
    with there_is_no_guard():
        assert not simulate(seed=1, requests=1000, jobs=1)
        report, _, rest = capsys.readouterr().out.partition(
            "Replay: python -m tests.simulation --seed 1 --episode "
        )
        assert not replay(1, int(rest.split()[0]))
    assert "a finger lands on" in report
    assert "Promise 1 (One press, one request) is broken" in report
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
