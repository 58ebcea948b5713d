"""A mido back end whose devices are sockets in $SOCKET_MIDI, so that daemon tests need no MIDI system."""

import os
import socket
import threading
from contextlib import suppress

import mido
from mido.ports import BaseInput, BaseOutput

ON_WINDOWS = os.name == "nt"


def get_devices(**_):
    """The folder is in each name, since devices of one name are one device to the whole machine."""
    folder = os.environ["SOCKET_MIDI"]
    if os.path.exists(f"{folder}/../abort"):  # as RtMidi does when CoreMIDI cannot start
        os.write(2, b"error creating OS-X MIDI client object (-304)\n")
        os.abort()
    names = [f"{folder}:{name}" for name in sorted(os.listdir(folder))]
    return [{"name": name, "is_input": True, "is_output": True} for name in names]


class Cable:
    def _open(self, callback=None, **_):
        path = self.name.replace(":", "/")
        if ON_WINDOWS:
            with open(path) as port:
                self.link = socket.create_connection(("127.0.0.1", int(port.read())))
            self.link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        else:
            self.link = socket.socket(socket.AF_UNIX)
            self.link.connect(path)
        if callback:
            self.link.sendall(b"listen\n")
            if ON_WINDOWS and not self.link.recv(len(b"open\n")):
                raise OSError("MidiInWinMM::openPort: error creating Windows MM MIDI input port.")
            threading.Thread(target=self._read, args=(callback,), daemon=True).start()

    def _read(self, callback):
        with suppress(OSError), self.link.makefile() as lines:
            for line in lines:
                for message in mido.parse_all(bytes.fromhex(line)):
                    callback(message)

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
