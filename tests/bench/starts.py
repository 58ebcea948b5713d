"""How much later an agent starts under a launcher."""

import sys
import time
from functools import partial
from itertools import takewhile

from tests.bench.commands import beside_python
from tests.bench.probe import start, whole_run
from tests.rig.agents import PACKAGES, add_codex
from tests.rig.desk import Desk

LAUNCHERS = ["run -- claude", "claude", "codex --hooks", "codex-exec task", "opencode", "copilot", "gemini"]
SETTINGS = "approval_timeout = 120\nprogress = true\n"


def run(samples):
    with Desk() as desk:
        desk.settings(SETTINGS)
        desk.daemon()
        for number in range(10):
            desk.run("report", "waiting_for_reply" if number < 3 else "running", "--id", f"agent-{number}")

        floor = partial(whole_run, desk, [sys.executable, "-c", "pass"])

        def timed(name, measure, at_most=None):
            beside_python(name, measure, floor, samples, at_most)

        # The agent's place is taken by a script that says when it has started.
        for agent in "claude", "codex", "opencode", "copilot", "gemini":
            desk.script(agent, "echo started >&2")
        for launcher in LAUNCHERS:
            timed(f"cuelight {launcher}, until the agent starts", partial(_until_started, desk, launcher), 8)
        if (PACKAGES / ".bin/codex").exists():
            (desk.bin / "codex").unlink()
            add_codex(desk)
            (desk.bin / "codex").rename(desk.bin / "real-codex")
            desk.script(
                "codex", 'case "$1" in app-server|--version) exec real-codex "$@";; esac\necho started >&2'
            )
            timed("cuelight codex, with Codex's own server first", partial(_until_started, desk, "codex"), 8)
            timed("of which Codex's server, started alone", partial(_until_listening, desk))


def _until_started(desk, launcher):
    began, process = start(desk, ["cuelight", *launcher.split()], "")
    with process:
        complaints = "".join(takewhile(lambda line: line != "started\n", process.stderr))
        took = time.perf_counter() - began
        assert process.wait() == 0
        assert "using hooks" not in complaints and "without the pad" not in complaints, complaints
    return took


def _until_listening(desk):
    path = desk.home / "server.sock"
    began, server = start(desk, ["real-codex", "app-server", "--listen", f"unix://{path}"], "")
    with server:
        while not path.exists():
            assert server.poll() is None
            time.sleep(0.001)
        took = time.perf_counter() - began
        server.terminate()
    path.unlink(missing_ok=True)
    return took
