"""The MIDI process. It reads `pipe.py`'s messages on standard input, and answers on standard output.

When its parent ends or falls silent, it darkens every device, gives it back, and ends too.
"""

import os
import select
import signal
import sys
import traceback
from contextlib import suppress

import msgspec

from surface.clock import now
from surface.errors import MidiError
from surface.midi.finder import Finder
from surface.midi.match import Listing, Port
from surface.midi.pipe import Downward, Look, Start, Survey, Upward
from surface.midi.ports import Midi, system_midi

SILENCE = 2.0
STUCK = 30  # seconds in one call, after which the kernel ends us even if no parent is left to do it
SIGNING_OFF = 2


class Parent:
    """Our end of the pipe."""

    def __init__(self) -> None:
        self.is_gone = False
        self._output = os.dup(1)
        os.dup2(2, 1)  # whatever a library prints must stay out of the pipe
        os.set_blocking(self._output, False)  # a frozen parent must not keep us from darkening the device
        self._alarm, self._alarm_button = os.pipe()
        os.set_blocking(self._alarm_button, False)
        self._unfinished = b""

    def tell(self, message: Upward | Survey) -> None:
        line, written = msgspec.json.encode(message) + b"\n", 0
        with suppress(OSError):
            written = 0 if self.is_gone else os.write(self._output, line)
        if written < len(line):  # nothing may follow a lost message, which could have been a second finger
            self.leave()

    def wake(self) -> None:
        with suppress(BlockingIOError):
            os.write(self._alarm_button, b".")

    def leave(self, *_: object) -> None:
        self.is_gone = True
        self.wake()

    def lines(self, until: float) -> list[bytes]:
        """Returns early when something has arrived, or another thread has woken us."""
        ready = select.select([0, self._alarm], [], [], max(0, until - now()))[0]
        if self._alarm in ready:
            os.read(self._alarm, 1 << 16)
        if 0 not in ready:
            return []
        if not (data := os.read(0, 1 << 16)):
            self.leave()
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        return lines


def main() -> None:
    parent, lines = Parent(), list[bytes]()
    for ending in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(ending, parent.leave)
    while not (lines or parent.is_gone):
        lines = parent.lines(until=now() + SILENCE)
    signal.alarm(STUCK)
    match lines and msgspec.json.decode(lines[0], type=Start | Look):
        case Look(pairs):
            midi = system_midi()
            parent.tell(_survey(midi, pairs))
            signal.alarm(SIGNING_OFF)
            midi.sign_off()  # a daemon may be using the device meanwhile
        case Start() as start:
            finder = Finder("midi", system_midi(), start, parent.tell, parent.wake)
            try:
                _serve(parent, finder)
            finally:
                finder.give_back()


def _serve(parent: Parent, finder: Finder) -> None:
    decoder, gives_up_at = msgspec.json.Decoder(Downward), now() + SILENCE
    while True:
        due = finder.step()
        if parent.is_gone or finder.is_spent:
            return
        lines = parent.lines(until=min(due or gives_up_at, gives_up_at))
        if now() >= gives_up_at:  # also after sleep, which may have killed the ports without a word
            return
        signal.alarm(STUCK)
        for line in lines:
            finder.hear(decoder.decode(line))
            gives_up_at = now() + SILENCE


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
        main()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
