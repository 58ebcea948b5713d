"""What the daemon costs while nothing happens, with stand-ins for Claude Code that are idle or ask."""

import sys
import time
from pathlib import Path

import psutil

from cuelight.daemon.changes.lookout import LONGEST_REST, ROUND
from surface.clock import BEAT
from tests.bench.figures import note
from tests.rig.desk import Desk
from tests.rig.git import git
from tests.rig.waiting import until

STAND_IN = Path(__file__).with_name("inside") / "resting_claude.py"


def run(seconds=LONGEST_REST * BEAT):
    """It lasts long enough to count the look that the daemon takes without any sign."""
    _measure("no agent", 0, seconds)
    for count in 8, 80:
        for is_launched in False, True:
            for state in "idle", "waiting":
                name = f"{count} {'launched' if is_launched else 'hooked'} Claudes, {state}"
                _measure(name, count, seconds, is_launched, state)


def _measure(name, count, seconds, is_launched=False, state="idle"):
    with Desk() as desk:
        daemon = psutil.Process(desk.daemon().pid)
        desk.pad()
        start_claudes(desk, count, is_launched, state)
        time.sleep(2 * ROUND * BEAT + 1)  # The daemon goes on looking for a while after each change.
        before = _spent(daemon)
        time.sleep(seconds)
        nanoseconds, wakeups = (after - first for first, after in zip(before, _spent(daemon), strict=True))
        assert _count_in(desk, is_launched, state) == count
    note(f"The daemon with {name}", nanoseconds / 1e6 / seconds, "ms of processor time a second")
    note("  wake-ups of all its threads", wakeups / seconds, "a second")


def start_claudes(desk, count, is_launched, state):
    """Each is in a repository of its own."""
    desk.script("claude", f'exec "{sys.executable}" -I -S "{STAND_IN}" "$@"')
    variables = {"STATE": state, "HOOK": desk.hook_command("claude", launched=is_launched)}
    for number in range(count):
        git(desk.project, "init", f"project-{number}")
        command = ["cuelight", "claude"] if is_launched else ["claude"]
        desk.spawn(*command, env=variables, cwd=desk.project / f"project-{number}")
        until(lambda number=number: _count_in(desk, is_launched, state) > number, explain=desk.rows)


def _count_in(desk, is_launched, state):
    if state == "waiting":
        return sum(bool(row["requests"]) for row in desk.rows())
    return sum(row["unread"] and bool(row["cues"]) == is_launched for row in desk.rows())


def _spent(process):
    """The scheduler's own count of nanoseconds, and how often a thread has gone to sleep."""
    threads = list(Path(f"/proc/{process.pid}/task").iterdir())
    sleeps = ((each / "status").read_text().partition("\nvoluntary_ctxt_switches:")[2] for each in threads)
    return (
        sum(int((each / "schedstat").read_text().split()[0]) for each in threads),
        sum(int(text.split()[0]) for text in sleeps),
    )
