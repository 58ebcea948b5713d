"""The MIDI process. It reads `pipe.py`'s messages on standard input, and answers on standard output.

When its parent ends or falls silent, it darkens every device, gives it back, and ends too.
"""

import faulthandler
import os
import signal
import sys
import traceback

import msgspec

from surface.clock import now
from surface.errors import MidiError
from surface.midi.finder import Finder
from surface.midi.match import Listing, Port
from surface.midi.parent import Parent
from surface.midi.pipe import Downward, Greeting, Look, Start, Survey, checksum
from surface.midi.ports import Midi, system_midi

PARENT_TIMEOUT = 2.0
CALL_TIMEOUT = 30  # A call that lasts this long ends the process, even with no parent left.
CLOSE_TIMEOUT = 2


def main(parent: Parent) -> None:
    for ending in signal.valid_signals():
        if getattr(ending, "name", "") in ("SIGINT", "SIGTERM", "SIGHUP"):  # Windows lacks the last.
            signal.signal(ending, parent.leave)
    parent.tell(Greeting(checksum()))
    lines: list[bytes] = []
    while not (lines or parent.is_gone):
        lines = parent.lines(until=now() + PARENT_TIMEOUT)
    _end_in(CALL_TIMEOUT)
    match lines and msgspec.json.decode(lines[0], type=Start | Look):
        case Look(pairs):
            midi = system_midi()
            parent.tell(_survey(midi, pairs))
            _end_in(CLOSE_TIMEOUT)
            midi.close()  # a daemon may be using the device meanwhile
        case Start() as start:
            finder = Finder("midi", system_midi(), start, parent.tell, parent.wake)
            try:
                _serve(parent, finder, lines[1:])
            finally:
                finder.give_back()


def _serve(parent: Parent, finder: Finder, lines: list[bytes]) -> None:
    decoder, gives_up_at = msgspec.json.Decoder(Downward), now() + PARENT_TIMEOUT
    while now() < gives_up_at:  # This also ends us after a sleep, which may have killed the ports.
        _end_in(CALL_TIMEOUT)
        for line in lines:
            finder.hear(decoder.decode(line))
            gives_up_at = now() + PARENT_TIMEOUT
        due = finder.step()
        if parent.is_gone or finder.needs_restart:
            return
        lines = parent.lines(until=min(due or gives_up_at, gives_up_at))


def _end_in(seconds: int) -> None:
    if sys.platform == "win32":
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        signal.alarm(seconds)  # This needs no thread, and so no wake-up.


def _survey(midi: Midi, pairs: list[tuple[Port, Port]]) -> Survey:
    def refusal(source: Port, sink: Port) -> str:
        try:
            midi.open(source, sink, lambda message: None)
        except MidiError as error:
            return str(error)
        return ""

    try:
        return Survey(midi.name, midi.listing(), refusals=[refusal(*pair) for pair in pairs])
    except MidiError as error:
        return Survey(midi.name, Listing([], []), failure=str(error))


if __name__ == "__main__":
    # Python's own way out would close the ports, so we leave without it.
    try:
        main(parent := Parent())
        parent.flush()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
