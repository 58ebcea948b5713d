"""The installed binding of RtMidi, which is python-rtmidi up to Python 3.12 and supriya-midi after that."""

import sys
from importlib.util import find_spec

import pytest

from tests.rig.system import ON_MACOS
from tests.rig.waiting import PATIENCE

# In a process of its own, because a port stays open until its process ends.
USE = """
import os, sys
from surface.midi.ports import RtMidi
midi = RtMidi(sys.argv[1])
send = midi.open_virtual("Test", "Test readable", "Test writable", print)
send(bytes([0x90, 11, 5]))
print(sum("Test readable" in name for name in midi.listing().inputs), flush=True)
midi.close()
os._exit(0)
"""


@pytest.mark.midi
def test_it_opens_sends_and_lists(desk, request):
    if ON_MACOS:
        api, listed = "MACOSX_CORE", 1
    elif find_spec("rtmidi"):
        desk.env |= request.getfixturevalue("jack")
        api, listed = "UNIX_JACK", 1
    else:  # supriya-midi has no JACK, and its dummy system takes every call but has no ports
        api, listed = "RTMIDI_DUMMY", 0
    user = desk.spawn(sys.executable, "-c", USE, api)
    output, errors = user.communicate(timeout=PATIENCE)
    assert (user.returncode, output) == (0, f"{listed}\n"), errors
