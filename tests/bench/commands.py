"""How long each command takes, on a desk of eight agents and on a large one."""

import json
import os
import sys
from functools import partial

from cuelight.decision_log import LARGEST_FILE, OLDER_FILES
from tests.bench.figures import note, show, target
from tests.bench.probe import whole_run
from tests.rig.desk import Desk
from tests.rig.messages import send
from tests.rig.waiting import until

# Each has the most that it may take, in starts of Python.
EVERYDAY = {
    "status --line": 2.5,
    "status --tmux": 2.5,
    "next": 2.5,
    "status": 5,
    "status --json": 5,
    "report running --id job-7": 5,
    "report --id job-7 --progress 2/5 --step Testing": 5,
    "log -n 20": 5,
    "show 1": None,
    "recap": None,
}
RARE = [
    "--version",
    "--help",
    "pad --list",
    "hooks claude",
    "profile list",
    "ports",
    "reclaim",
    "doctor",
    "restart",
]
AT_SIZE = [
    "status --tmux",
    "status --json",
    "status",
    "log -n 20",
    "log -n 20 --agent nobody",
    "log",
    "recap",
]


def run(samples):
    with Desk() as desk:
        desk.daemon()
        desk.pad()
        print("Eight agents, and a log of 100 kB")
        _seat(desk, range(8))
        _fill_log(desk, 100_000, files=1)
        for command, most in EVERYDAY.items():
            _time(desk, command, samples, most)
        for command in RARE:
            _time(desk, command, max(samples // 10, 2))
    with Desk() as desk:
        desk.daemon()
        pad = desk.pad()
        floor = partial(_processor_time, desk, [sys.executable, "-c", "pass"])
        asking = partial(_processor_time, desk, ["cuelight", "ask", "Deploy?"], partial(_approve, desk, pad))
        beside_python("cuelight ask, in processor time", asking, floor, max(samples // 4, 2), 6)
        print("256 agents, and a full log of 20 MiB")
        _seat(desk, range(256))
        _fill_log(desk, LARGEST_FILE, files=OLDER_FILES + 1)
        for command in AT_SIZE:
            _time(desk, command, max(samples // 4, 2), 5 if command == "log -n 20" else None)


def beside_python(name, measure, floor, samples, at_most=None):
    """The two take turns, so that a slow minute counts against both."""
    ours, bare = zip(*((measure(), floor()) for _ in range(samples)), strict=True)
    ratio = show(name, ours) / show("  python -c pass", bare)
    if at_most:
        target("times that", ratio, at_most=at_most)
    else:
        note("  times that", ratio, "")


def _time(desk, command, samples, at_most=None):
    ours, floor = ["cuelight", *command.split()], [sys.executable, "-c", "pass"]
    measure = partial(whole_run, desk, ours, may_fail=command == "doctor")
    beside_python(f"cuelight {command}", measure, partial(whole_run, desk, floor), samples, at_most)


def _seat(desk, numbers):
    """Of every four, one has finished, one asks, one has failed and one is at work."""
    for number in numbers:
        name = f"job-{number}"
        link = desk.enter_context(desk.connect(type="lease", kind="script", id=name))
        last = [
            {"type": "report", "state": "success", "message": "The totals are rounded once now.\n\n" * 60},
            {
                "type": "ask",
                "request": {"id": "1", "summary": "npm run migrate -- --env staging", "tool": "Bash"},
            },
            {"type": "report", "state": "error", "message": "Two tests still fail."},
            {"type": "progress", "done": 2, "total": 5, "step": "Running the tests"},
        ]
        send(
            link,
            {"type": "describe", "label": name},
            {"type": "report", "state": "running"},
            {"type": "prompted", "text": "fix the rounding of VAT in the cart"},
            {"type": "changed", "files": [{"path": "cart.py", "added": 40, "removed": 7}]},
            last[number % 4],
        )
    until(lambda: sum(bool(row["requests"]) for row in desk.rows()) == len(numbers) // 4)


def _fill_log(desk, size, files):
    entry = {"time": "2026-01-01T00:00:00Z", "type": "request", "kind": "codex", "name": "shop · cart"}
    line = json.dumps(entry | {"summary": "make test", "detail": "x" * 200, "choice": "approve"}) + "\n"
    for age in range(files):
        (desk.state / f"decisions{f'.{age}' * bool(age)}.jsonl").write_text(line * (size // len(line)))


def _approve(desk, pad):
    desk.row(asking="Deploy?")
    pad.approve(1)


def _processor_time(desk, command, meanwhile=lambda: None):
    with desk.spawn(*command) as process:
        meanwhile()
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    return used.ru_utime + used.ru_stime
