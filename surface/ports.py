"""The MIDI system behind one small interface: RtMidi used directly, or any other mido back end."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from secrets import token_hex
from typing import Any, NamedTuple, Protocol

import mido

from surface.errors import MidiError
from surface.listening import Listening, Receiver
from surface.match import Listing, Port, ports

CLIENT = "cuelight"
_LISTING_RETRIES = 4
_NOTE_OFF = [0x80, 0, 0]
_API_NAMES = {"LINUX_ALSA": "ALSA", "UNIX_JACK": "JACK", "MACOSX_CORE": "CoreMIDI"}


class Link(NamedTuple):
    send: Callable[[bytes], None]
    close: Callable[[], None]


class Midi(Protocol):
    name: str

    def listing(self) -> Listing: ...

    def open(self, source: Port, sink: Port | None, receive: Receiver) -> Link:
        """With no sink, it only listens."""

    def plug_stamp(self) -> object:
        """Changes when any device is plugged in, on systems that leave such a trace."""


def system_midi() -> Midi:
    module, _, api = os.environ.get("MIDO_BACKEND", "").partition("/")
    if module not in ("", "mido.backends.rtmidi"):
        return MidoBackend(os.environ["MIDO_BACKEND"])
    # Left to choose, RtMidi moves on from an empty ALSA to JACK, and raises there.
    return RtMidi(api or ("MACOSX_CORE" if sys.platform == "darwin" else "LINUX_ALSA"))


class RtMidi:
    """mido's own RtMidi ports leak a client on each failed open, and merge ports of one name."""

    def __init__(self, api: str) -> None:
        self.name = _API_NAMES.get(api, api)
        self._api = api
        self._listers: tuple[Any, Any] | None = None

    def listing(self) -> Listing:
        with _translated(self.name):
            if self._listers is None:
                with ExitStack() as undo:
                    self._listers = self._client(undo, "MidiIn"), self._client(undo, "MidiOut")
                    undo.pop_all()
            return Listing(*map(_names, self._listers))

    def open(self, source: Port, sink: Port | None, receive: Receiver) -> Link:
        with _translated(self.name), ExitStack() as reading, ExitStack() as writing:
            reader, writer = self._client(reading, "MidiIn"), self._client(writing, "MidiOut")
            release, own_name = reading.pop_all(), f"in-{token_hex(4)}"
            listening = Listening(reader, receive, release)
            writing.callback(listening.close_soon)
            with listening.opening():
                _open_port(reader, source, own_name)
                if sink:
                    _open_port(writer, sink, "out")
                if self.name == "ALSA":
                    listening.nudge = self._nudger(release, own_name)
            return self._link(writer, listening, writing.pop_all())

    def open_virtual(self, client: str, readable: str, writable: str, receive: Receiver) -> Link:
        """Ports that look like a device to other programs, and that go at once when closed."""
        with _translated(self.name), ExitStack() as reading, ExitStack() as writing:
            reader = self._client(reading, "MidiIn", f"{client} in")
            writer = self._client(writing, "MidiOut", f"{client} out")
            listening = Listening(reader, receive, reading.pop_all())
            writing.callback(listening.close_now)
            with listening.opening():
                reader.open_virtual_port(writable)
                writer.open_virtual_port(readable)
            return self._link(writer, listening, writing.pop_all())

    def plug_stamp(self) -> object:
        return os.stat("/dev/snd").st_mtime_ns if self.name == "ALSA" and os.path.isdir("/dev/snd") else None

    def _link(self, writer: Any, listening: Listening, release: ExitStack) -> Link:
        is_open = True

        def send(message: bytes) -> None:
            if is_open:  # a deleted client would crash the process
                with _translated(self.name):
                    writer.send_message(list(message))
                if trouble := listening.take_trouble():  # a release may have been lost
                    raise MidiError(f"{self.name}: {trouble}")

        def close() -> None:
            nonlocal is_open
            is_open = False
            with _translated(self.name):
                release.close()

        return Link(send, close)

    def _nudger(self, undo: ExitStack, own_name: str) -> Callable[[], None]:
        """ALSA lists our own input among the outputs, so we can send to it."""
        client = self._client(undo, "MidiOut")
        (own,) = (port for port in ports(_names(client)) if own_name in port.name)
        _open_port(client, own, "nudge")
        return partial(client.send_message, _NOTE_OFF)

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
            return list(client.get_ports())
    return list(client.get_ports())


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
        self.name = name
        self._backend = mido.Backend(name)

    def listing(self) -> Listing:
        with _translated(self.name):
            return Listing(self._backend.get_input_names(), self._backend.get_output_names())

    def open(self, source: Port, sink: Port | None, receive: Receiver) -> Link:
        with _translated(self.name), ExitStack() as undo:
            reader = self._backend.open_input(source.name, callback=lambda sent: receive(bytes(sent.bin())))
            undo.callback(reader.close)
            writer: Any = sink and undo.enter_context(self._backend.open_output(sink.name))

            def send(message: bytes) -> None:
                with _translated(self.name):
                    writer.send(mido.Message.from_bytes(message))

            return Link(send, undo.pop_all().close)

    def plug_stamp(self) -> object:
        return getattr(self._backend.module, "plug_count", None)


@contextmanager
def _translated(system: str) -> Iterator[None]:
    try:
        yield
    except MidiError:
        raise
    except ImportError as error:
        fix = "; install the libasound2 (alsa-lib) package" if "libasound" in str(error) else ""
        raise MidiError(f"{error}{fix}") from error
    except Exception as error:  # each binding has exception types of its own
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
