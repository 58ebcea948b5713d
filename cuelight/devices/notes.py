"""The file in which a daemon leaves the next one its notes on yielded and silent devices."""

from contextlib import suppress

import msgspec
import psutil

from cuelight import paths
from cuelight.files import write_atomically
from hooks.decoding.json_data import decode_or_none
from surface.midi.pipe import Note


def read_notes() -> list[Note]:
    """Notes from before the machine started are void, and a Mac may keep the file."""
    with suppress(OSError):
        if paths.device_notes().stat().st_mtime > psutil.boot_time():
            return decode_or_none(paths.device_notes().read_bytes(), list[Note]) or []
    return []


def write_notes(notes: list[Note]) -> None:
    """A reclaim is left out, since by the next daemon's time a DAW may have the device for a new reason."""
    lasting = [note for note in notes if note.state != "reclaimed"]
    with suppress(OSError):  # This daemon goes on knowing, and the next one asks the device.
        paths.private(paths.runtime_folder())
        write_atomically(paths.device_notes(), msgspec.json.encode(lasting))


def yielded_in(notes: list[Note]) -> list[str]:
    return [str(note.port) for note in notes if note.state == "yielded"]
