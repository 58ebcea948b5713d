"""Loaded by Python into the soak's daemons: a clock that can jump, and sabotage when it is asked for."""

import mmap
import os
import sys
import time

if "daemon" in sys.orig_argv or "surface.midi" in sys.orig_argv:
    with open(os.environ["SOAK_CLOCK"], "rb") as file:
        offsets = memoryview(mmap.mmap(file.fileno(), 16, prot=mmap.PROT_READ)).cast("d")
    wall, since_boot = time.time, time.clock_gettime
    time.time = lambda: wall() + offsets[0]
    time.clock_gettime = lambda clock: since_boot(clock) + offsets[1]

if "daemon" in sys.orig_argv:
    from scenes.board.actions import Actions
    from scenes.grid import presses

    if os.environ["SOAK_BREAK"] == "guard":
        presses.GUARD = 0
    elif os.environ["SOAK_BREAK"] == "routing":
        act = Actions.act

        def answer_the_first_row(self, surface, target, *typed):
            if target.action in ("approve", "reject"):  # A question's answer would not fit another request.
                row = next(row for row in self._rows if row.offered and not row.offered.request.question)
                target = target._replace(row=row.serial, serial=row.offered.serial)
            act(self, surface, target, *typed)

        Actions.act = answer_the_first_row
    elif os.environ["SOAK_BREAK"] == "releases":
        press = presses.Panel.press

        def go_on_with_the_earlier_contact(self, control, target, at):
            is_down = self._contact and self._contact.control == control
            return None if is_down else press(self, control, target, at)

        presses.Panel.press = go_on_with_the_earlier_contact
    elif os.environ["SOAK_BREAK"] == "waiting":
        from hooks.claude.dialogs.queue import Dialogs

        Dialogs._could_still_be_up = lambda self, call: False
