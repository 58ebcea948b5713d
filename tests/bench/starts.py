"""How long commands take, and how much later an agent starts under a launcher."""

import time

from tests.bench.figures import show
from tests.bench.probe import start, whole_run
from tests.rig.agents import PACKAGES, add_codex
from tests.rig.desk import Desk


def run(samples):
    with Desk() as desk:
        desk.daemon()
        for command in "--help", "status", "status --line":
            show(
                f"cuelight {command}",
                [whole_run(desk, ["cuelight", *command.split()]) for _ in range(samples)],
            )

        # The agent's place is taken by a script that says when it has started.
        launchers, server = ["run -- claude", "claude", "codex --hooks"], ""
        if (PACKAGES / ".bin/codex").exists():
            add_codex(desk)
            (desk.bin / "codex").rename(desk.bin / "real-codex")
            server = 'case "$1" in app-server|--version) exec real-codex "$@";; esac'
            launchers.append("codex")
        for agent in "claude", "codex":
            desk.script(agent, f"{server}\necho started")
        show(
            "Until the agent starts: no launcher", [_until_started(desk, ["claude"]) for _ in range(samples)]
        )
        for launcher in launchers:
            command = ["cuelight", *launcher.split()]
            show(f"  cuelight {launcher}", [_until_started(desk, command) for _ in range(samples)])


def _until_started(desk, command):
    began, process = start(desk, command, "")
    with process:
        assert process.stdout.readline() == "started\n"
        took = time.perf_counter() - began
        assert "using hooks" not in process.stderr.read()
    return took
