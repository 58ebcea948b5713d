"""What a desk of waiting agents costs in memory, and how soon `cuelight mcp` replies."""

import json
import sys
import time
from collections import defaultdict
from functools import partial

from tests.bench.figures import note, show, target
from tests.bench.probe import whole_run
from tests.rig.desk import Desk
from tests.rig.tmux import Terminal
from tests.rig.users import ClaudeUser
from tests.rig.waiting import until

AGENTS = 8
MOST_MEGABYTES = {(): 138, ("--mcp",): 371}
MOST_STARTS = 30
SETTLING = 5  # seconds, for whatever a process does only after its start
# Each of our processes has one of these in its command line. The first that fits counts.
PARTS = {
    "-m surface.midi": "MIDI process",
    "cuelight daemon": "daemon",
    "cuelight.mcp.shared": "shared MCP server",
    "cuelight mcp": "cuelight mcp",
    "mod_helper.py": "mod's helper",
    "relay.py": "waiting hook or listener",
    "cuelight": "launcher",
}
CLIENT = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "1"},
}


def run(samples):
    first_reply(samples)
    for options in MOST_MEGABYTES:
        memory(*options)


def memory(*options):
    """PSS divides a page among all that map it, so other Pythons on the machine make it look smaller."""
    print(f"{AGENTS} of `{' '.join(('cuelight claude', *options))}`, each with a request waiting")
    with Desk() as desk:
        desk.settings("approval_timeout = 3600\n")
        desk.daemon()
        desk.pad()
        user = ClaudeUser(desk)
        for number in range(AGENTS):
            command = "cuelight", "claude", "--label", f"agent-{number}", *options, *user.flags
            user.terminal = Terminal(desk, *command, size=(160, 50), quiet=True)
            until(user.is_ready, patience=90, explain=user.terminal.screen, poll=0.2)
            user.submit(user.running(f"touch file-{number}"))
            until(partial(_are_asking, desk, number + 1), patience=90, explain=user.terminal.screen, poll=0.2)
        time.sleep(SETTLING)
        parts = defaultdict(list)
        for process in desk.processes():
            if part := _part_of(process):
                parts[part].append(process.memory_full_info())
        assert _are_asking(desk, AGENTS) and len(parts["launcher"]) == AGENTS, parts
        assert len(parts.get("cuelight mcp", ())) == AGENTS * len(options), parts
    for part, sizes in parts.items():
        private = sum(each.uss for each in sizes) / 1e6
        note(f"{part} ({len(sizes)})", sum(each.pss for each in sizes) / 1e6, f"MB, {private:.1f} private")
    total = sum(each.pss for sizes in parts.values() for each in sizes) / 1e6
    target("PSS in all, in MB", total, at_most=MOST_MEGABYTES[options])


def _are_asking(desk, count):
    return sum(bool(row["requests"]) for row in desk.rows()) == count


def _part_of(process):
    """Nothing for the agents and their terminals."""
    words = process.cmdline()
    if "python" not in process.exe():
        return "shell of a hook" if "relay.py" in words[-1] else None
    return next((part for sign, part in PARTS.items() if sign in " ".join(words)), None)


def first_reply(samples):
    with Desk() as desk:
        _beside_python(desk, "cuelight mcp, to its first reply, for the first client", samples)
        with _replying(desk):
            _beside_python(desk, "cuelight mcp, to its first reply, beside another client", samples)


def _beside_python(desk, name, samples):
    """The two take turns, so that a slow minute counts against both."""
    ours, floor, before = [], [], set(desk.processes())
    for _ in range(samples):
        began = time.perf_counter()
        with _replying(desk):
            ours.append(time.perf_counter() - began)
        until(lambda: set(desk.processes()) <= before)
        floor.append(whole_run(desk, [sys.executable, "-c", "pass"]))
    target("times that", show(name, ours) / show("  python -c pass", floor), at_most=MOST_STARTS)


def _replying(desk):
    server = desk.spawn("cuelight", "mcp")
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": CLIENT}
    print(json.dumps(request), file=server.stdin, flush=True)
    assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "cuelight"
    return server
