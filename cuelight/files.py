"""Replacing a file so that a reader never sees half of it, and making one again that has gone."""

import os
import stat
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path


def remake_missing(makers: Mapping[Path, Callable[[], object]]) -> None:
    for path, make in makers.items():
        if not os.path.lexists(path):
            with suppress(OSError):  # The next look tries again.
                make()


def write_atomically(path: Path, content: bytes) -> None:
    """Writes through a symlink, and keeps the mode and owner. A new file is private."""
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with open(descriptor, "wb") as file:
            if target.exists():
                old = target.stat()
                os.fchown(descriptor, old.st_uid, old.st_gid)
                os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, target)
    except BaseException:
        os.unlink(draft)
        raise
