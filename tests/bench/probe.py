"""Times real hook processes against an emulated device."""

import json
import os
import queue
import socket
import struct
import threading
import time
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import anyio

from cuelight.devices.profiles import specs
from scenes.frame import APPROVE, REJECT
from scenes.grid.presses import GUARD
from scenes.touches import Down
from surface.clock import BEAT, now
from surface.midi.catalog import Catalog
from surface.midi.child import ChildFinder
from surface.midi.pipe import Found, Start
from tests.rig.waiting import PATIENCE, until

SO_TIMESTAMPNS = 35  # Linux; the socket module has no name for it

_turns = count()


class Trip(NamedTuple):
    lit: float  # seconds from the hook's start
    written: float  # from the press, by the kernel's stamp on the hook's output
    read: float  # from the press, until we have that output


def payload(event, session="bench", **fields):
    common = {"session_id": session, "turn_id": f"turn-{next(_turns)}", "cwd": "/work/bench", "model": "m"}
    return json.dumps(common | {"hook_event_name": event, "permission_mode": "default"} | fields)


def start(desk, command, text, **streams):
    began = time.perf_counter()
    process = desk.spawn(*command, **streams)
    process.stdin.write(text)
    process.stdin.close()
    return began, process


def whole_run(desk, command, text="", may_fail=False):
    began, process = start(desk, command, text)
    process.stdout.read()
    assert process.wait() == 0 or may_fail, process.stderr.read()
    took = time.perf_counter() - began
    process.stdout.close(), process.stderr.close()
    return took


def select_first_row(desk, pad, hook):
    whole_run(desk, hook, payload("UserPromptSubmit", prompt="hello"))
    pad.lit((8, 1))
    time.sleep(GUARD)
    pad.tap((8, 1))


def round_trip(desk, pad, hook, control):
    pad.dark(APPROVE)
    time.sleep(GUARD + 0.05)
    lit, lit_at = threading.Event(), []

    def changed():
        if (led := pad.led(APPROVE)) and led.level == "bright":
            lit_at.append(time.perf_counter())
            lit.set()

    pad.device.changed = changed
    asked = payload("PermissionRequest", tool_name="Bash", tool_input={"command": "ls"})
    ours, stdout = socket.socketpair(type=socket.SOCK_SEQPACKET)
    ours.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
    with stdout:
        began, process = start(desk, hook, asked, stdout=stdout)
    assert lit.wait(PATIENCE), pad.device.picture
    until(lambda: pad.led(REJECT), poll=0.005)
    time.sleep(0.05 + next(_turns) % 37 / 1000)  # out of step with any polling loop
    pressed = time.time()
    pad.device.press(tuple(control))
    output, [(_, _, stamp)], *_ = ours.recvmsg(1 << 16, 64)
    read = time.time()
    pad.device.release(tuple(control))
    with ours, process:
        assert (b"allow" if control == APPROVE else b"deny") in output
    until(lambda: not (led := pad.led(APPROVE)) or led.level != "bright")
    seconds, nanoseconds = struct.unpack("ll", stamp)
    return Trip(lit_at[0] - began, seconds + nanoseconds / 1e9 - pressed, read - pressed)


def midi_alone(pad, samples):
    """The seconds from a press to its stamp in the MIDI process."""
    profiles, heard, taken = [Catalog().find("launchpad-mini-mk3")], queue.Queue(), []

    def press():
        until(lambda: isinstance(heard.get(timeout=PATIENCE), Found))
        for number in range(samples):
            time.sleep(0.05 + number % 37 / 1000)
            pressed = now()
            pad.tap((0, 8))
            down = until(lambda: isinstance(it := heard.get(timeout=PATIENCE), Down) and it, poll=0)
            taken.append(down.at - pressed)

    async def listen():
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(ChildFinder(Start(specs(profiles)), heard.put).run, partial(anyio.sleep, BEAT))
            await anyio.to_thread.run_sync(press)
            tasks.cancel_scope.cancel()

    with patch.dict(os.environ, MIDO_BACKEND="mido.backends.rtmidi/UNIX_JACK"):
        anyio.run(listen)
    return taken


def wakeups_per_second(pid, seconds=10):
    """Each time the main thread goes to sleep it has first woken, so this is an upper bound for its loop."""

    def sleeps():
        status = Path(f"/proc/{pid}/task/{pid}/status").read_text()
        return int(status.partition("\nvoluntary_ctxt_switches:")[2].split()[0])

    time.sleep(3)
    before = sleeps()
    time.sleep(seconds)
    return (sleeps() - before) / seconds
