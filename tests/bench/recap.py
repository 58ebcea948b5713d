"""How long a recap takes after a month of eight agents, and what that month adds to a daemon's start."""

import os
import time
from unittest.mock import patch

from cuelight.history import turn_files
from tests.bench.figures import note, show, target
from tests.bench.probe import whole_run
from tests.rig.desk import Desk
from tests.rig.stored import a_month

AT_MOST = 500  # milliseconds


def run(samples):
    with Desk() as desk:
        desk.daemon()
        for number in range(8):
            desk.run("report", "success", "--id", f"idle-{number}", "--message", "Done.")
        before = show("cuelight restart, with 8 turns stored", _times(desk, "restart", samples))
        with patch.dict(os.environ, desk.env):
            for turn in a_month(time.time()):
                list(turn_files.append([turn]))
        for path in desk.state.glob("turns*.jsonl"):  # Each was last written when its last turn ended.
            last = turn_files.Reader(turn_files.StoredHead).turns_in(path.read_bytes())[-1].record
            os.utime(path, (last.ended or last.began,) * 2)
        note("stored", sum(path.stat().st_size for path in desk.state.glob("turns*")) / 2**20, "MiB")
        assert len(desk.run("recap", "--since", "31d").stdout.splitlines()) > 8 * 60 * 30
        for command in "recap", "recap --since 30d", "recap --since 30d --json", "show agent-3":
            target(
                "milliseconds", show(f"cuelight {command}", _times(desk, command, samples)), at_most=AT_MOST
            )
        after = show("cuelight restart, with each row's turn a month back", _times(desk, "restart", samples))
        note("  times that with 8", after / before, "")


def _times(desk, command, samples):
    return [whole_run(desk, ["cuelight", *command.split()]) for _ in range(samples)]
