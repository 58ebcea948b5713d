"""An RtMidi input's callback, and how to end it without a crash or a hang.

While the MIDI thread waits to enter the callback, cancelling frees what it is about to read, and closing
either waits for it while holding the interpreter's lock (ALSA) or kills it and wedges that lock (JACK). So
the callback cancels itself, and the port is closed only once that thread has moved on. A quiet port is
nudged with a message to bring that about, or, where it cannot be, cancelled from outside after a wait.
"""

import gc
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

Receiver = Callable[[bytes], None]  # called on the MIDI system's thread

GLANCE = 0.02
# Glances, for a MIDI thread that is starved of the processor or the interpreter.
NUDGED, PATIENT, HURRIED = 250, 25, 5

_positions = threading.Lock()  # ports are opened by position, and releasing ours shifts those


class Listening:
    def __init__(self, reader: Any, receive: Receiver, release: ExitStack) -> None:
        self._reader, self._receive, self._release = reader, receive, release
        self._trouble, self._closing, self._cancelled = "", False, False
        self.nudge: Callable[[], None] | None = None  # sends a message to this port alone
        self._opener: int | None = None
        self._held: list[object] = []
        # Before the port is open: replacing this later frees what the MIDI thread may be about to call.
        reader.set_error_callback(self._troubled)
        reader.ignore_types(sysex=False, timing=True, active_sense=True)

    @contextmanager
    def opening(self) -> Iterator[None]:
        """Open the port in this block. Messages are passed on once it has ended well."""
        self._opener = threading.get_ident()
        try:
            with _positions:
                yield
        finally:
            self._opener = None
        self._reader.set_callback(self._heard)
        self._held = gc.get_referents(self._reader)  # what python-rtmidi frees on cancelling

    def take_trouble(self) -> str:
        trouble, self._trouble = self._trouble, ""
        return trouble

    def close_soon(self) -> None:
        self._closing = True
        threading.Thread(target=self._close, args=(NUDGED if self.nudge else PATIENT,)).start()

    def close_now(self) -> None:
        self._closing = True
        self._close(HURRIED)

    def _troubled(self, kind: object, text: str, data: object) -> None:
        if threading.get_ident() == self._opener:
            raise OSError(text)
        self._trouble = text  # raised on the MIDI thread, it would abort the process

    def _heard(self, first: Any, *rest: Any) -> None:
        if not self._closing:
            # python-rtmidi passes (message, delta) as one argument, and supriya-midi as two.
            self._receive(bytes(first if len(rest) > 1 else first[0]))
        elif not self._cancelled:
            self._cancelled = True
            self._reader.cancel_callback()

    def _close(self, glances: int) -> None:
        if not self._glance_until(lambda: self._cancelled, glances):
            self._cancelled = True
            self._reader.cancel_callback()
        time.sleep(GLANCE)
        while self._reader.get_message():  # some may date from before the callback was set
            pass
        self._glance_until(self._reader.get_message, glances)  # queued once the thread has left for good
        with _positions:
            self._release.close()
        self._held.clear()  # supriya-midi frees its client only with the last reference

    def _glance_until(self, happened: Callable[[], object], glances: int) -> bool:
        """Counts turns, not seconds, since one RtMidi call elsewhere can hold the interpreter throughout."""
        for _ in range(glances):
            if self.nudge:
                with suppress(Exception):  # a port too full to take it needs none
                    self.nudge()
            time.sleep(GLANCE)
            if happened():
                return True
        return False
