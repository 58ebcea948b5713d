"""What a launcher adds to each tool call of a real agent, whose model answers at once."""

import json
import sys
import time
from contextlib import ExitStack, suppress
from itertools import count
from statistics import median

import psutil

from tests.bench.figures import note, show, target
from tests.bench.probe import whole_run
from tests.rig.desk import Desk
from tests.rig.tmux import Terminal
from tests.rig.users import USERS
from tests.rig.waiting import until

CALLS = 40  # in one turn
PROMPT = "Read the files"
MOST_STARTS = {"claude": 1}
# The quickest tool of each agent that needs no approval, and how it is told the path.
READS = {
    "claude": ("Read", "file_path"),
    "opencode": ("read", "filePath"),
    "copilot": ("view", "path"),
    "gemini": ("read_file", "file_path"),
}
# After 30 calls Gemini CLI would ask its model whether it is in a loop, which the mock cannot answer.
SETTINGS = {"gemini": {"model": {"name": "gemini-2.5-flash", "disableLoopDetection": True}}}


def run(turns, users=USERS):
    print(f"A tool call, in {turns} turns of {CALLS} calls each")
    for user in users:
        with ExitStack() as desks:
            plain, launched = (Reader(user, desks.enter_context(Desk()), each) for each in (False, True))
            # The three take turns, so that a slow minute counts against all. The first round warms them up.
            rounds = [(*plain.turn(), *launched.turn(), _bare_start(plain.desk)) for _ in range(turns + 1)]
            launched.user.row(unread=True)  # It would be cheap indeed if Cuelight had heard nothing.
        alone, alone_cpu, ours, our_cpu, starts = zip(*rounds[1:], strict=True)
        show(user.kind, alone)
        show(f"cuelight {user.kind}", ours)
        added, start = _difference(ours, alone), show("  python -c pass", starts)
        note("  added to each call", added, "ms")
        note("  added processor time, with the daemon's", _difference(our_cpu, alone_cpu), "ms")
        if most := MOST_STARTS.get(user.kind):
            target("added, in starts of Python", added / start, at_most=most)
        else:
            note("  added, in starts of Python", added / start, "")


def _difference(ours, alone):
    return median(one - other for one, other in zip(ours, alone, strict=True)) * 1000


def _bare_start(desk):
    return median(whole_run(desk, [sys.executable, "-c", "pass"]) for _ in range(9))


class Reader:
    """An agent in its terminal, whose model has it read one file after another."""

    def __init__(self, user, desk, is_launched):
        self.desk, self.user = desk, user(desk, **SETTINGS.get(user.kind, {}))
        self._numbers, self._paths, self._asked_at = count(), [], []
        model = self.user.model
        model.RequestHandlerClass = _reading(model.RequestHandlerClass, user.kind, self._next_path)
        if is_launched:
            desk.daemon()
        else:
            desk.run("uninstall", user.kind)  # The rig installs for an agent whose launcher needs that.
        command = ["cuelight", user.kind] if is_launched else [user.kind]
        self.user.terminal = terminal = Terminal(desk, *command, *user.flags, size=(160, 50), quiet=True)
        is_ready = self.user.is_ready if is_launched else lambda: user.ready in terminal.screen()
        until(is_ready, patience=90, explain=terminal.screen, poll=0.1)

    def turn(self):
        """Returns the seconds that a call took, by the clock and of the processor."""
        # Agents skip a file that they have read, and take a repeated call for a loop.
        paths = [self.desk.project / f"{next(self._numbers)}.txt" for _ in range(CALLS)]
        for path in paths:
            path.write_text(f"This is {path.name}.\n")
        self._paths, self._asked_at, used = paths.copy(), [], self._processor_time()
        self.user.submit(PROMPT)
        until(lambda: len(self._asked_at) > CALLS, patience=180, explain=self.user.terminal.screen, poll=0.1)
        time.sleep(1)  # The turn must be over before the other agent's begins.
        assert f"This is {paths[-1].name}." in str(self.user.model.requests[-5:])
        self.user.model.requests.clear()
        return (self._asked_at[CALLS] - self._asked_at[0]) / CALLS, (self._processor_time() - used) / CALLS

    def _next_path(self):
        self._asked_at.append(time.perf_counter())
        return str(self._paths.pop(0)) if self._paths else None

    def _processor_time(self):
        seconds = 0.0
        for process in self.desk.processes():
            with suppress(psutil.Error):
                seconds += sum(process.cpu_times()[:4])  # These include its children that have ended.
        return seconds


def _reading(handler, kind, next_path):
    """The rig's model, with a script that ignores the prompt. A request without tools is for a title."""

    class Reading(handler):
        def answer(self, request):
            is_for_a_turn = request.get("tools") and "count" not in self.path.lower()
            self.file = next_path() if is_for_a_turn else None
            super().answer(request)

        def latest_prompt(self, items):  # Codex
            return f"run cat {self.file}" if self.file else "", 0

        def directive(self, request):  # Claude Code
            return ("tools", json.dumps(self.calls())) if self.file else ("", "")

        def respond(self, request, calls, text, seconds):  # The others
            return super().respond(request, self.calls(), text, seconds)

        def calls(self):
            tool, field = READS[kind]
            return [(tool, {field: self.file})] if self.file else []

    return Reading
