"""Cuelight and the peer, taking turns on one emulated device."""

import shlex
import sys
from collections import defaultdict
from statistics import mean
from subprocess import DEVNULL

from scenes.frame import APPROVE, REJECT
from tests.bench.figures import note, show, target
from tests.bench.probe import midi_alone, payload, round_trip, select_first_row, wakeups_per_second, whole_run
from tests.rig.desk import Desk
from tests.rig.waiting import until

ROUNDS = 2
FLOOR = [sys.executable, "-I", "-S", "-c", ""]


def run(jack, peer, samples):
    taken = defaultdict(list)
    with Desk(jack) as desk:
        pad, far = desk.pad(wait=False), desk.home / "peer.sock"
        profile = ["--profile", "novation/launchpad/mini-mk3"]
        contenders = {
            "cuelight": (["cuelight", "daemon"], desk.hook_command("codex"), desk.socket),
            "peer": (
                [peer / "pad-lattice", "daemon", "--no-greeting", *profile, "--socket", far],
                shlex.join([str(peer / "pad-lattice-hook"), "--socket", str(far)]),
                far,
            ),
        }
        taken["midi"] = midi_alone(pad, samples)
        for _ in range(ROUNDS):
            for who, (command, hook, socket) in contenders.items():
                with desk.spawn(*command, stdout=DEVNULL, stderr=DEVNULL) as daemon:
                    try:
                        until(lambda socket=socket: pad.device.taken and socket.exists())
                        _measure(desk, pad, who, hook, samples // ROUNDS, taken)
                        taken[who, "idle"].append(wakeups_per_second(daemon.pid))
                        if who == "cuelight":
                            taken["midi idle"].append(wakeups_per_second(desk.midi_process().pid))
                    finally:
                        daemon.terminate()
                pad.device.power_on()
    _report(taken)


def _measure(desk, pad, who, hook, samples, taken):
    bare, in_shell = shlex.split(hook.partition(" 2>")[0]), ["sh", "-c", hook]
    select_first_row(desk, pad, in_shell)
    status = payload("PostToolUse", tool_name="Bash", tool_input={"command": "ls"}, tool_response="a\n" * 200)
    for _ in range(samples * 2):
        taken[who, "floor"].append(whole_run(desk, FLOOR))
        taken[who, "hook"].append(whole_run(desk, bare, status))
        taken[who, "shell"].append(whole_run(desk, in_shell, status))
    for _ in range(samples):
        for name, control in ("reject", REJECT), ("approve", APPROVE):
            trip = round_trip(desk, pad, in_shell, control)
            taken[who, "lit"].append(trip.lit)
            taken[who, name].append(trip.read)
            taken[who, name + " written"].append(trip.written)


def _report(taken):
    def both(key, name):
        return [show(f"{name}, {who}", taken[who, key]) for who in ("cuelight", "peer")]

    floor = show("python -I -S -c ''", taken["cuelight", "floor"])
    ours, theirs = both("hook", "One status hook")
    target("times the floor", ours / floor, at_most=1.4)
    target("times faster than the peer", theirs / ours, at_least=4)
    both("shell", "The same through sh -c")
    ours, theirs = both("lit", "Hook start to Approve lit")
    target("times faster than the peer", theirs / ours, at_least=4)
    reject, theirs = both("reject", "Reject press to the hook's output")
    target("times faster than the peer", theirs / reject, at_least=4)
    show("  of which MIDI alone", taken["midi"])
    both("reject written", "  until the hook has written it")
    note("  Approve adds", both("approve", "Approve press to the hook's output")[0] - reject, "ms")
    note("Idle wake-ups, peer", mean(taken["peer", "idle"]), "a second")
    target("idle wake-ups a second, cuelight", mean(taken["cuelight", "idle"]), at_most=3)
    target("idle wake-ups a second, its MIDI process", mean(taken["midi idle"]), at_most=3)
