"""A mido back end whose devices are sockets in $SOCKET_MIDI, so that daemon tests need no MIDI system."""

import os
import socket
import threading
from contextlib import suppress

import mido
from mido.ports import BaseInput, BaseOutput


def get_devices(**_):
    names = sorted(os.listdir(os.environ["SOCKET_MIDI"]))
    return [{"name": name, "is_input": True, "is_output": True} for name in names]


class Cable:
    def _open(self, callback=None, **_):
        self.link = socket.socket(socket.AF_UNIX)
        self.link.connect(os.path.join(os.environ["SOCKET_MIDI"], self.name))
        if callback:
            self.link.sendall(b"listen\n")
            threading.Thread(target=self._read, args=(callback,), daemon=True).start()

    def _read(self, callback):
        with suppress(OSError), self.link.makefile() as lines:
            for line in lines:
                callback(mido.Message.from_hex(line.strip()))

    def _close(self):
        with suppress(OSError):
            self.link.shutdown(socket.SHUT_RDWR)
        self.link.close()


class Input(Cable, BaseInput):
    pass


class Output(Cable, BaseOutput):
    def _send(self, message):
        with suppress(OSError):  # as on a real system, a port that has gone raises nothing
            self.link.sendall(message.hex().encode() + b"\n")
