"""How long commands take, and how much later an agent starts under a launcher."""

import sys
import time
from functools import partial
from itertools import takewhile

from tests.bench.figures import note, show, target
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

        def beside_python(name, measure, at_most=None):
            """The two take turns, so that a slow minute counts against both."""
            pairs = [(measure(), whole_run(desk, [sys.executable, "-c", "pass"])) for _ in range(samples)]
            ours, floor = zip(*pairs, strict=True)
            ratio = show(name, ours) / show("  python -c pass", floor)
            if at_most:
                target("times that", ratio, at_most=at_most)
            else:
                note("  times that", ratio, "")

        for command, most in (
            ("--help", None),
            ("status", None),
            ("status --line", 2.5),
            ("status --tmux", 2.5),
            ("next", 2.5),
        ):
            beside_python(
                f"cuelight {command}", partial(whole_run, desk, ["cuelight", *command.split()]), most
            )

        # The agent's place is taken by a script that says when it has started.
        for agent in "claude", "codex", "opencode", "copilot", "gemini":
            desk.script(agent, "echo started >&2")
        for launcher in LAUNCHERS:
            beside_python(
                f"cuelight {launcher}, until the agent starts", partial(_until_started, desk, launcher), 8
            )
        if (PACKAGES / ".bin/codex").exists():
            (desk.bin / "codex").unlink()
            add_codex(desk)
            (desk.bin / "codex").rename(desk.bin / "real-codex")
            desk.script(
                "codex", 'case "$1" in app-server|--version) exec real-codex "$@";; esac\necho started >&2'
            )
            beside_python(
                "cuelight codex, with Codex's own server first", partial(_until_started, desk, "codex"), 8
            )
            beside_python("of which Codex's server, started alone", partial(_until_listening, desk))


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
