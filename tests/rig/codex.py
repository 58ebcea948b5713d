"""Starting the real Codex in any way, and typing to it."""

import json
import re

from tests.rig.tmux import Terminal
from tests.rig.waiting import until

# The model's line under the composer. The composer itself comes before the session, and can lose an Enter.
READY = " default · "
UNREVIEWED = ["exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"]
PROMPT = "Would you like to run"
HOOKS = ["--hooks", "--dangerously-bypass-hook-trust"]


def start(desk, *arguments):
    terminal = Terminal(desk, "cuelight", "codex", *arguments)
    terminal.shows(READY)
    return terminal


def launched(desk, *arguments):
    def threads():
        return {row["id"] for row in desk.rows() if "-" in row["id"]}

    before = threads()
    terminal = Terminal(desk, "cuelight", "codex", *arguments)
    until(lambda: threads() - before, explain=terminal.screen)
    terminal.shows(READY)
    return terminal


def trust_hooks(terminal):
    terminal.shows("Trust all")
    terminal.insist("Down", lambda: re.search(r"\S \d\. Trust all", terminal.screen()))
    terminal.keys("Enter")
    terminal.hides("Trust all")
    terminal.shows(READY)


def ask_and_work(*titles):
    questions = [{"title": title, "options": ["Red", "Green"]} for title in titles]
    ask = f"call request_user_input_async {json.dumps({'questions': questions})}"
    return f"calls {json.dumps([ask, 'run until [ -e go ]; do sleep 0.1; done'])}"
