"""How long the lights stay wrong after a process or the cable fails.

This does without JACK, whose synchronous server stalls for 2.5 s whenever a client's process ends.
"""

import time
from collections import defaultdict
from contextlib import contextmanager

import psutil

from surface.clock import BEAT
from tests.bench.figures import show, target
from tests.rig.desk import Desk
from tests.rig.waiting import until

ROUNDS = 10


def run():
    taken = defaultdict(list)
    for number in range(ROUNDS):
        with Desk() as desk:
            _one_round(desk, taken, phase=number * BEAT / ROUNDS)
    for name, seconds in taken.items():
        show(name, seconds)
        target("s, the longest", max(seconds), at_most=3)


def _one_round(desk, taken, phase):
    daemon, pad = psutil.Process(desk.daemon().pid), desk.pad()
    desk.hook("codex", "UserPromptSubmit")

    def is_lit():
        return pad.led((0, 1))

    def is_dark():
        return not (pad.device.picture or pad.device.taken)

    @contextmanager
    def timed(name, condition):
        time.sleep(phase)  # so that the rounds fall on every part of a beat
        began = time.monotonic()
        yield
        until(condition, poll=0.005)
        taken[name].append(time.monotonic() - began)

    until(is_lit)
    pad.unplug()
    until(lambda: not desk.surfaces())
    with timed("Replug to repaint", is_lit):
        pad.plug()
    midi = desk.midi_process()
    with timed("Killed MIDI process to repaint", is_lit):
        midi.kill()
        pad.device.power_on()
    with timed("Frozen daemon to dark", is_dark):
        daemon.suspend()
    daemon.resume()
    until(is_lit)
    with timed("Killed daemon to dark", is_dark):
        daemon.kill()
