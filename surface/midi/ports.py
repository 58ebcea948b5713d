"""The MIDI system behind one small interface: RtMidi used directly, or any other mido back end.

A port stays open until its process ends, because closing one can crash or hang.
"""

import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Protocol

from surface.errors import MidiError
from surface.midi.match import Listing, Port, ports

CLIENT = "cuelight"
_LISTING_RETRIES = 4
_API_NAMES = {"LINUX_ALSA": "ALSA", "UNIX_JACK": "JACK", "MACOSX_CORE": "CoreMIDI", "WINDOWS_MM": "Windows"}
_USUAL_APIS = {"darwin": "MACOSX_CORE", "win32": "WINDOWS_MM"}
_FIRST_CARD_CLIENT, _CLIENTS_PER_CARD = 16, 4  # This is how ALSA numbers the clients of hardware.

Receiver = Callable[[bytes], None]  # called on the MIDI system's thread
Sender = Callable[[bytes], None]

_kept_open: list[object] = []  # the garbage collector would close them


class Midi(Protocol):
    name: str
    identity: str  # the same in every process that sees the same devices

    def listing(self) -> Listing: ...

    def open(self, source: Port, sink: Port | None, receive: Receiver) -> Sender:
        """With no sink, it only listens."""

    def plug_stamp(self, port: Port) -> int | None:
        """Changes when that device is plugged in again, on systems that leave such a trace."""

    def close(self) -> None:
        """Closing can crash, so only a process that has done its work may call this."""


def system_midi() -> Midi:
    module, _, api = os.environ.get("MIDO_BACKEND", "").partition("/")
    if module not in ("", "mido.backends.rtmidi"):
        return MidoBackend(os.environ["MIDO_BACKEND"])
    # Left to choose, RtMidi moves on from an empty ALSA to JACK, and raises there.
    return RtMidi(api or _USUAL_APIS.get(sys.platform, "LINUX_ALSA"))


class RtMidi:
    """mido's own RtMidi ports leak a client on each failed open, and merge ports of one name."""

    def __init__(self, api: str) -> None:
        self.name = _API_NAMES.get(api, api)
        server = os.environ.get("JACK_DEFAULT_SERVER") or "default"
        self.identity = f"JACK {server}" if self.name == "JACK" else self.name
        self._api = api
        self._listers: tuple[Any, Any] | None = None
        self._clients = ExitStack()
        _kept_open.append(self._clients)

    def listing(self) -> Listing:
        with as_midi_error(self.name):
            if self._listers is None:
                with ExitStack() as undo:
                    self._listers = self._client(undo, "MidiIn"), self._client(undo, "MidiOut")
                    self._clients.push(undo.pop_all())
            return Listing(*map(_names, self._listers))

    def open(self, source: Port, sink: Port | None, receive: Receiver) -> Sender:
        def connect(reader: Any, writer: Any) -> None:
            if sink:  # The output goes first, since it is safe to close if the input fails.
                _open_port(writer, sink, "out")
            _open_port(reader, source, "in")

        return self._pair(CLIENT, CLIENT, connect, receive)

    def open_virtual(self, client: str, readable: str, writable: str, receive: Receiver) -> Sender:
        """Ports that look like a device to other programs."""

        def connect(reader: Any, writer: Any) -> None:
            reader.open_virtual_port(writable)
            writer.open_virtual_port(readable)

        return self._pair(f"{client} in", f"{client} out", connect, receive)

    def plug_stamp(self, port: Port) -> int | None:
        if self.name == "ALSA" and (client := re.search(r" (\d+):\d+$", port.name)):
            card = (int(client[1]) - _FIRST_CARD_CLIENT) // _CLIENTS_PER_CARD
            with suppress(OSError):
                return os.stat(f"/dev/snd/controlC{card}").st_ino
        return None

    def close(self) -> None:
        if self.name == "JACK":  # JACK stalls every other client when one leaves without closing.
            self._clients.close()

    def _pair(
        self, reader_name: str, writer_name: str, connect: Callable[[Any, Any], None], receive: Receiver
    ) -> Sender:
        opener, errors = threading.get_ident(), list[str]()

        def on_error(kind: object, text: str, data: object) -> None:
            if threading.get_ident() == opener:
                raise OSError(text)
            errors[:] = [text]  # Raising on the MIDI thread would abort the process.

        def on_message(first: Any, *rest: Any) -> None:
            # python-rtmidi passes (message, delta) as one argument, and supriya-midi as two.
            receive(bytes(first if len(rest) > 1 else first[0]))

        def send(message: bytes) -> None:
            with as_midi_error(self.name):
                writer.send_message(list(message))
            if errors:  # input may have been lost
                raise MidiError(f"{self.name}: {errors.pop()}")

        with as_midi_error(self.name), ExitStack() as undo:
            reader = self._client(undo, "MidiIn", reader_name)
            writer = self._client(undo, "MidiOut", writer_name)
            reader.set_error_callback(on_error)
            reader.ignore_types(sysex=False, timing=True, active_sense=True)
            connect(reader, writer)
            reader.set_callback(on_message)
            undo.callback(reader.cancel_callback)
            self._clients.push(undo.pop_all())
        return send

    def _client(self, undo: ExitStack, direction: str, name: str = CLIENT) -> Any:
        if self.name == "ALSA" and not os.access("/dev/snd/seq", os.R_OK | os.W_OK):
            if os.path.exists("/dev/snd/seq"):
                raise MidiError("no permission for /dev/snd/seq; add yourself to the audio group")
            raise MidiError("there is no /dev/snd/seq; load it with `modprobe snd-seq`")
        make, api = _binding(direction, self._api)
        with _stderr_silenced():
            client = make(api, name)
        undo.callback(client.delete)
        undo.callback(client.close_port)
        return client


def _names(client: Any) -> list[str]:
    """RtMidi counts ports and then names each, so it raises if any device leaves in between."""
    for _ in range(_LISTING_RETRIES):
        with suppress(Exception):
            return _lasting(client.get_ports())
    return _lasting(client.get_ports())


def _lasting(names: list[str]) -> list[str]:
    """On Windows RtMidi appends each port's position, which changes as other devices come and go."""
    if sys.platform == "win32":
        return [name.removesuffix(f" {position}") for position, name in enumerate(names)]
    return list(names)


def _open_port(client: Any, port: Port, own_name: str) -> None:
    """RtMidi opens by position, and that may meanwhile have passed to another instrument."""
    position = ports(_names(client)).index(port)
    client.open_port(position, own_name)
    if ports(_names(client))[position : position + 1] != [port]:
        raise MidiError("the list of ports changed while it was being opened")


def _binding(direction: str, api: str) -> tuple[Any, Any]:
    try:
        import rtmidi
    except ModuleNotFoundError:
        import supriya_midi

        if api == "UNIX_JACK":
            raise MidiError("JACK needs python-rtmidi; install Cuelight with its [rtmidi] extra") from None
        return getattr(supriya_midi, direction), getattr(supriya_midi.RtMidiAPI, api)
    return getattr(rtmidi, direction), getattr(rtmidi, f"API_{api}")


class MidoBackend:
    def __init__(self, name: str) -> None:
        import mido

        self.name = self.identity = name
        self._backend, self._parse = mido.Backend(name), mido.Message.from_bytes

    def listing(self) -> Listing:
        with as_midi_error(self.name):
            return Listing(self._backend.get_input_names(), self._backend.get_output_names())

    def open(self, source: Port, sink: Port | None, receive: Receiver) -> Sender:
        with as_midi_error(self.name), ExitStack() as undo:
            reader = self._backend.open_input(source.name, callback=lambda sent: receive(bytes(sent.bin())))
            undo.callback(reader.close)
            writer: Any = sink and undo.enter_context(self._backend.open_output(sink.name))

            def send(message: bytes) -> None:
                with as_midi_error(self.name):
                    writer.send(self._parse(message))

            _kept_open.append(undo.pop_all())
            return send

    def plug_stamp(self, port: Port) -> int | None:
        return None

    def close(self) -> None:
        pass


@contextmanager
def as_midi_error(system: str) -> Iterator[None]:
    try:
        yield
    except MidiError:
        raise
    except ImportError as error:
        fix = "; install the libasound2 (alsa-lib) package" if "libasound" in str(error) else ""
        raise MidiError(f"{error}{fix}") from error
    except Exception as error:  # each binding has exception types of its own
        if "error creating Windows MM MIDI" in str(error):  # Classic Windows ports are exclusive.
            raise MidiError("it is in use by another program") from error
        raise MidiError(f"{system}: {error}") from error


@contextmanager
def _stderr_silenced() -> Iterator[None]:
    """The C libraries print pages about a failure that we report in one line."""
    saved = os.dup(2)
    try:
        with open(os.devnull, "w") as sink:
            os.dup2(sink.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
