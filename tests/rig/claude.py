"""Starting the real Claude Code in any way, and typing to it."""

import json
import shlex
import sys

from tests.rig.tmux import Terminal
from tests.rig.waiting import until

DIALOG = "Do you want to proceed?"
MANUAL = ["--permission-mode", "manual"]


def start(desk, *command):
    terminal = Terminal(desk, *command or ("cuelight", "claude", "--label", "docs", "--", *MANUAL))
    until(
        lambda: [row for row in desk.rows() if row["kind"] == "claude" and "-" in row["id"]],
        explain=terminal.screen,
    )
    terminal.shows("❯")  # noqa: RUF001
    return terminal


def answer(terminal, key):
    terminal.shows(DIALOG)
    terminal.insist(key, lambda: DIALOG not in terminal.screen())


def relays(desk):
    return desk.running("relay.py", "python")


def tools(*calls):
    return f"mock:tools {json.dumps(calls)}"


def rewriting(desk, **changes):
    """The flags for another hook, which changes the input of every call."""
    program = (
        f"import json, sys; given = json.load(sys.stdin)['tool_input'] | {changes!r}; "
        "print(json.dumps({'hookSpecificOutput': {'hookEventName': 'PreToolUse', 'updatedInput': given}}))"
    )
    hook = {"type": "command", "command": shlex.join([sys.executable, "-c", program])}
    return ["--settings", json.dumps({"hooks": {"PreToolUse": [{"hooks": [hook]}]}})]
