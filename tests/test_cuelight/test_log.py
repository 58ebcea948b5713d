"""`cuelight log`."""

import json
import os
import sys

import psutil
import pytest

from cuelight import decision_log
from tests.rig.system import ON_MACOS
from tests.rig.virtual_desk import virtual_desk

desk = virtual_desk

# A process starts with its parent's peak of memory, so a small parent measures it.
MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def line(number, **fields):
    entry = {"time": f"2026-01-01T00:00:{number:02}Z", "type": "request", "summary": f"job-{number}"}
    return json.dumps(entry | {"kind": "codex", "label": "shop"} | fields) + "\n"


@pytest.fixture
def log(desk):
    desk.state.mkdir(parents=True, exist_ok=True)
    return desk.state / "decisions.jsonl"


@pytest.mark.parametrize(
    ("arguments", "numbers"),
    [
        ([], [1, 2, 3, 4]),
        (["-n", "2"], [3, 4]),
        (["-n2"], [3, 4]),
        (["--lines=1"], [4]),
        (["-n", "0"], []),
        (["-n", "9" * 30], [1, 2, 3, 4]),
        (["--agent", "CART"], [2]),
        (["--agent", "claude", "-n", "1"], [3]),
        (["--agent", "nobody"], []),
    ],
)
def test_the_last_ones_and_those_of_one_agent_in_the_order_they_were_written(desk, log, arguments, numbers):
    log.with_name("decisions.1.jsonl").write_text(line(1, kind="claude") + line(2, name="shop · cart"))
    log.write_text(line(3, kind="claude", time="2025-01-01T00:00:00Z") + line(4).rstrip())  # a clock set back
    printed = desk.run("log", "--json", *arguments).stdout.splitlines()
    assert [json.loads(each)["summary"] for each in printed] == [f"job-{number}" for number in numbers]


@pytest.mark.parametrize("latest", [1, 100, len(line(1)), len(line(1)) + 1, 3 * len(line(1)), 1 << 20])
def test_the_last_ones_are_the_same_wherever_the_reading_starts(desk, log, monkeypatch, latest):
    monkeypatch.setattr(decision_log, "LATEST", latest)
    log.with_name("decisions.2.jsonl").write_text(line(0, kind="other") + "".join(map(line, range(1, 20))))
    log.write_text("".join(map(line, range(20, 30))))
    for count in 1, 3, 10, 11, 30, 31:
        done = desk.run("log", "--json", "-n", str(count))
        wanted = [f"job-{number}" for number in range(30)][-count:]
        assert ([json.loads(each)["summary"] for each in done.stdout.splitlines()], done.stderr) == (
            wanted,
            "",
        )
    assert "job-0" in desk.run("log", "-n", "1", "--agent", "other").stdout


def test_the_last_ones_are_found_without_reading_the_rest(desk, log):
    log.write_text("damaged\n" + line(1) * 2000)
    assert desk.run("log", "-n", "20").stderr == ""
    assert "1 damaged line" in desk.run("log").stderr


def test_a_reader_that_leaves_early_causes_no_complaint(desk, log):
    log.write_text(line(1) * 20_000)
    assert desk.spawn("sh", "-c", "cuelight log | head -n 0").communicate() == ("", "")


def test_following_goes_through_a_half_written_line_and_a_rotation(desk, log):
    log.write_text(line(1) + line(2) + line(3)[:20])
    follower = desk.spawn("cuelight", "log", "--follow", "-n", "1")
    assert "job-2" in follower.stdout.readline()
    with log.open("a") as file:
        file.write(line(3)[20:])
    log.rename(log.with_name("decisions.1.jsonl"))
    log.write_text(line(4))
    assert "job-3" in follower.stdout.readline() and "job-4" in follower.stdout.readline()


def test_following_waits_for_a_first_decision(desk, pad):
    follower = desk.spawn("cuelight", "log", "-f")
    desk.request("codex", "make it")
    pad.approve(1)
    assert "approve  Bash: make it" in desk.beside(follower.stdout.readline)


@pytest.mark.slow
def test_a_large_log_is_not_held_in_memory(desk, log):
    with log.open("w") as file:
        file.writelines([line(1, detail="x" * 4000)] * 15_000)
        file.writelines([line(2), *["y" * 1_000_000] * 60, "\n"])
    reader = desk.spawn(sys.executable, "-c", MEASURED, "cuelight", "log", "-f", "-n", "1")
    assert "job-2" in reader.stdout.readline() and "1 damaged line" in reader.stderr.readline()
    psutil.Process(reader.pid).children()[0].kill()
    peak = int(reader.stdout.readline()) * (1 if ON_MACOS else 1024)
    assert peak < os.path.getsize(log) / 2
