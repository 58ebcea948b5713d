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
from surface.midi.pipe import Downward, Greeting, Look, Start, Survey, edition
from surface.midi.ports import Midi, system_midi

SILENCE = 2.0
STUCK = 30  # seconds in one call, after which we are ended even if no parent is left to do it
SIGNING_OFF = 2


def main(parent: Parent) -> None:
    for ending in signal.valid_signals():
        if getattr(ending, "name", "") in ("SIGINT", "SIGTERM", "SIGHUP"):  # Windows lacks the last.
            signal.signal(ending, parent.leave)
    parent.tell(Greeting(edition()))
    lines: list[bytes] = []
    while not (lines or parent.is_gone):
        lines = parent.lines(until=now() + SILENCE)
    _end_in(STUCK)
    match lines and msgspec.json.decode(lines[0], type=Start | Look):
        case Look(pairs):
            midi = system_midi()
            parent.tell(_survey(midi, pairs))
            _end_in(SIGNING_OFF)
            midi.sign_off()  # a daemon may be using the device meanwhile
        case Start() as start:
            finder = Finder("midi", system_midi(), start, parent.tell, parent.wake)
            try:
                _serve(parent, finder, lines[1:])
            finally:
                finder.give_back()


def _serve(parent: Parent, finder: Finder, lines: list[bytes]) -> None:
    decoder, gives_up_at = msgspec.json.Decoder(Downward), now() + SILENCE
    while (
        now() < gives_up_at
    ):  # This also ends us after sleep, which may have killed the ports without a word.
        _end_in(STUCK)
        for line in lines:
            finder.hear(decoder.decode(line))
            gives_up_at = now() + SILENCE
        due = finder.step()
        if parent.is_gone or finder.is_spent:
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
    # filelock imports hashlib, which does without OpenSSL if it must. That saves 3.5 MB.
    sys.modules["_hashlib"] = None  # type: ignore[assignment]
    # Python's own way out would close the ports, so we leave without it.
    try:
        main(parent := Parent())
        parent.flush()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
