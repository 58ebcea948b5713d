"""What the daemon needs of this machine, beyond what routers do. Tests give it a model instead."""

import signal

from cuelight.protocol import transport
from hooks.system import System
from surface.midi.child import ChildFinder


class DaemonSystem(System):
    peer_pid = staticmethod(transport.peer_pid)
    place_of = staticmethod(transport.place_of)
    set_alarm = staticmethod(signal.alarm)
    make_finder = ChildFinder
