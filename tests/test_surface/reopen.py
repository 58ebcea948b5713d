"""Opens and closes the one device while it sends. A program, because a failure is a crash or a hang."""

import gc
import threading
import time

from surface.match import Port
from surface.ports import system_midi

if __name__ == "__main__":
    midi, heard = system_midi(), threading.Event()
    source = [name for name in midi.listing().inputs if "Launchpad" in name][-1]

    def receive(message):
        heard.set()
        time.sleep(0.04 * (attempt == 29))  # as if the MIDI thread were starved of the processor

    for attempt in range(30):  # noqa: B007
        heard.clear()
        link = midi.open(Port(source), None, receive)
        assert heard.wait(10)
        busy_until = time.monotonic() + 0.003  # so that the MIDI thread is waiting for the interpreter
        while time.monotonic() < busy_until:
            pass
        link.close()
        gc.collect()
