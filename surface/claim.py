"""One Cuelight process per device, also when daemons use different sockets."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zlib import crc32

from surface.errors import MidiError
from surface.match import Port


@contextmanager
def claim(folder: Path | None, port: Port) -> Iterator[None]:
    if folder is None:
        yield
        return
    with (folder / f"midi-{crc32(repr(port).encode()):08x}.lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise MidiError("another Cuelight is using it; end that one with `cuelight quit`") from None
        yield
