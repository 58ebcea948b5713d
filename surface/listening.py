"""An RtMidi input's callback, and how to end it without a crash or a hang.

Closing holds the interpreter's lock while it waits for the MIDI thread. So it never returns if that thread
is in our callback, or on its way there.
"""

import gc
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

Receiver = Callable[[bytes], None]  # called on the MIDI system's thread

GLANCE = 0.02
PATIENCE = 0.5  # for a MIDI thread that is starved of the processor


class Listening:
    def __init__(self, reader: Any, receive: Receiver, release: ExitStack) -> None:
        self._reader, self._release, self._trouble = reader, release, ""
        # supriya-midi would raise an overrun on the MIDI thread, which aborts the process.
        reader.set_error_callback(lambda kind, text, data: setattr(self, "_trouble", text))
        reader.ignore_types(sysex=False, timing=True, active_sense=True)
        # python-rtmidi passes (message, delta) as one argument, and supriya-midi as two.
        reader.set_callback(lambda first, *rest: receive(bytes(first if len(rest) > 1 else first[0])))
        # Cancelling frees a tuple that python-rtmidi's thread may be about to read, so we hold it too.
        self._held = gc.get_referents(reader)

    def take_trouble(self) -> str:
        trouble, self._trouble = self._trouble, ""
        return trouble

    def close_soon(self) -> None:
        self._reader.cancel_callback()
        threading.Thread(target=self._close_when_clear, args=(PATIENCE,)).start()

    def close_now(self) -> None:
        self._reader.cancel_callback()
        self._close_when_clear(GLANCE)

    def _close_when_clear(self, patience: float) -> None:
        """A message in the queue proves that the thread has seen the cancellation."""
        for _ in range(round(patience / GLANCE)):
            time.sleep(GLANCE)
            if self._reader.get_message():
                break
        self._release.close()
