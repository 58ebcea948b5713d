"""What the daemon needs of this machine, beyond what routers do. Tests give it a model instead."""

import os
import re
import signal
import termios
from contextlib import suppress
from typing import Any

from cuelight.daemon.changes.watches import Watches
from cuelight.protocol import transport
from hooks.system import System
from surface.midi.child import ChildFinder


class DaemonSystem(System):
    peer_pid = staticmethod(transport.peer_pid)
    place_of = staticmethod(transport.place_of)
    set_alarm = staticmethod(signal.alarm)
    make_finder = ChildFinder
    make_watches = Watches

    def use_of(self, path: str) -> tuple[int, int]:
        """It changes when a terminal is read from, or a file is given another mode."""
        with suppress(OSError, ValueError):
            facts = os.stat(path)
            return facts.st_atime_ns, facts.st_mode
        return 0, 0

    def is_full_screen(self, tty: str) -> bool:
        """Whether a program takes this terminal's keys one by one. One that only prints does not."""
        modes = _modes_of(tty)
        return bool(modes and not modes[3] & termios.ICANON)

    def interrupt_key(self, tty: str) -> bytes:
        modes = _modes_of(tty)
        return modes[6][termios.VINTR] if modes else b""


def _modes_of(tty: str) -> list[Any] | None:
    if not re.fullmatch(r"/dev/(pts/|ttys?)\d+", tty):  # Opening any other device could disturb it.
        return None
    with suppress(OSError, termios.error):
        descriptor = os.open(tty, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            return termios.tcgetattr(descriptor)
        finally:
            os.close(descriptor)
    return None
