"""Keeps agents of every path running, and notices the rows of those that have gone."""

import json
import subprocess
import sys
import time
from collections import defaultdict
from itertools import count, cycle

from hooks.codex.shared_server import SOCKET as SHARED_SOCKET
from scenes.board.seating import STAYS_ONCE_SEEN
from scenes.messages import LOST
from tests.rig.desk import ROOT
from tests.rig.waiting import program
from tests.soak.tally import PATIENT, TIMEOUT, write_down

LONGEST_LIFE = 240
LINGER = 5  # a finished task's result stays for 2 s
EXPIRY = 8  # for rows that nothing holds, in the soak's settings
SEEABLE = ("failure", "result")
UNHELD = ("remote", "notify")


class Agents:
    def __init__(self, desk, tally):
        self._desk, self._tally, self._numbers = desk, tally, count()
        self._staying = set()  # Their rows have had something to see, or a connection that was lost.
        self._gone, self._haunting, self._looked_at = set(), defaultdict(float), time.monotonic()
        # A #! line cannot hold a space, and through env the process would lose the agent's name.
        python = desk.home / "python"
        python.symlink_to(sys.prefix)
        for name in "codex", "claude", "opencode":
            (desk.bin / name).write_text(
                f"#!{python}/bin/python\nimport sys\nsys.path.insert(0, {str(ROOT)!r})\n"
                "from tests.soak.stand_in import main\nmain()\n"
            )
            (desk.bin / name).chmod(0o755)
        desk.env["SOAK_NODE"] = program("node")
        desk.run("install", "opencode")
        shared = desk.home / ".codex" / SHARED_SOCKET
        self._commands = {
            "codex-hooks": ["cuelight", "codex", "--hooks"],
            "codex-installed": ["codex", "--installed", desk.hook_command("codex", TIMEOUT)],
            "codex-private": ["cuelight", "codex"],
            "codex-shared": ["codex", "app-server", f"unix://{shared}"],
            "claude": ["cuelight", "claude"],
            "claude-installed": ["claude", "--installed", desk.hook_command("claude", TIMEOUT)],
            "opencode": ["cuelight", "opencode"],
            "opencode-installed": [
                "opencode",
                "--plugin",
                desk.config.parent / "opencode/plugins/cuelight.js",
            ],
            "mcp": ["codex", "--mcp"],
            "remote": ["env", "CUELIGHT_HOST=far", "cuelight", "claude"],
        }
        self.seats = [[path] for path in self._commands] + [["ask", "run", "ask", "exec"] * 3 + ["notify"]]
        self._commands |= {
            "run": ["cuelight", "run", "--", "codex", "exec"],
            "exec": ["cuelight", "codex-exec", "task"],
            "ask": ["cuelight", "ask"],
            "notify": ["cuelight", "notify"],
        }

    def keep_seat(self, paths, over):
        for path in cycle(paths):
            if over.is_set():
                return
            self._run(path, f"{path}-{next(self._numbers)}")

    def run_patient(self, name):
        self._run(name.removeprefix(f"{PATIENT}-").rpartition("-")[0], name, longest_life=None)

    def look_for_ghosts(self, rows):
        """Only time in which the daemon answers counts against it."""
        elapsed, self._looked_at = min(0.2, time.monotonic() - self._looked_at), time.monotonic()
        ghosts = [row for row in rows if row["label"] in self._gone]
        self._staying |= {
            row["label"] for row in ghosts if row["needs"] in SEEABLE or row["unheard"] == LOST.reason
        }
        for name in {row["label"] for row in ghosts}:
            stays = EXPIRY + STAYS_ONCE_SEEN if name in self._staying else EXPIRY * name.startswith(UNHELD)
            allowed = LINGER + stays
            if self._haunting[name] <= allowed < self._haunting[name] + elapsed:
                self._tally.findings.append(f"ghost: {name} still has a row")
            self._haunting[name] += elapsed

    def _run(self, path, name, longest_life=LONGEST_LIFE):
        folder, journal = self._desk.project / name, self._tally.journal
        folder.mkdir()
        notice = json.dumps({"type": "agent-turn-complete", "thread-id": name, "cwd": str(folder)})
        last_word = {"ask": [name], "notify": [notice]}.get(path, [])
        if path == "ask":
            write_down("asked", name, journal=journal)
        process = self._desk.spawn(*self._commands[path], *last_word, cwd=folder)
        try:
            errors = process.communicate("", longest_life)[1]  # until its children have gone too
        except subprocess.TimeoutExpired:
            self._tally.findings.append(f"hung: {name} never ended")
            return
        if "Traceback" in errors:
            self._tally.findings.append(f"crash: {name}: {errors}")
        if path == "ask":
            if process.returncode in (0, 1):
                write_down("told", name, ["allow", "deny"][process.returncode], journal)
            write_down("returned", name, journal=journal)
        self._gone.add(name)
