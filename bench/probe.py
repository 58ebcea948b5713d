"""Times real hook processes against an emulated device."""

import json
import threading
import time
from itertools import count
from pathlib import Path

from scenes.frame import APPROVE, REJECT
from scenes.presses import GUARD
from tests.rig.waiting import PATIENCE, until

_turns = count()


def payload(event, session="bench", **fields):
    common = {"session_id": session, "turn_id": f"turn-{next(_turns)}", "cwd": "/work/bench", "model": "m"}
    return json.dumps(common | {"hook_event_name": event, "permission_mode": "default"} | fields)


def start(desk, command, text):
    began = time.perf_counter()
    process = desk.spawn(*command)
    process.stdin.write(text)
    process.stdin.close()
    return began, process


def whole_run(desk, command, text=""):
    began, process = start(desk, command, text)
    process.stdout.read()
    assert process.wait() == 0, process.stderr.read()
    took = time.perf_counter() - began
    process.stdout.close(), process.stderr.close()
    return took


def select_first_row(desk, pad, hook):
    whole_run(desk, hook, payload("UserPromptSubmit", prompt="hello"))
    pad.lit((8, 1))
    time.sleep(GUARD)
    pad.tap((8, 1))


def round_trip(desk, pad, hook, control):
    """Returns the seconds from the hook's start to Approve lit, and from the press to the hook's output."""
    pad.dark(APPROVE)
    time.sleep(GUARD + 0.05)
    lit, lit_at = threading.Event(), []

    def changed():
        if (led := pad.led(APPROVE)) and led.level == "bright":
            lit_at.append(time.perf_counter())
            lit.set()

    pad.device.changed = changed
    asked = payload("PermissionRequest", tool_name="Bash", tool_input={"command": "ls"})
    began, process = start(desk, hook, asked)
    assert lit.wait(PATIENCE), pad.device.picture
    pad.lit(REJECT)
    time.sleep(0.05 + next(_turns) % 37 / 1000)  # out of step with any polling loop
    pressed = time.perf_counter()
    pad.device.press(tuple(control))
    output = process.stdout.readline()
    answered = time.perf_counter()
    pad.device.release(tuple(control))
    with process:
        assert ("allow" if control == APPROVE else "deny") in output
    until(lambda: not (led := pad.led(APPROVE)) or led.level != "bright")
    return lit_at[0] - began, answered - pressed


def wakeups_per_second(pid, seconds=10):
    """Each time the main thread goes to sleep it has first woken, so this is an upper bound for its loop."""

    def sleeps():
        status = Path(f"/proc/{pid}/task/{pid}/status").read_text()
        return int(status.partition("\nvoluntary_ctxt_switches:")[2].split()[0])

    time.sleep(3)
    before = sleeps()
    time.sleep(seconds)
    return (sleeps() - before) / seconds
