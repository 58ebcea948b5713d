"""Brings back the files that only the state folder knows: the pairings, the certificate and the release.

We hold each open, and so can still read it once it has gone. One that goes alone was removed on purpose, and
stays away. They return only if the daemon's log has gone with them. A revoked pairing is emptied first.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import BinaryIO

from cuelight import paths
from surface.clock import now

TOGETHER = 1.0  # seconds; removing a folder takes a while, and we may look in the middle of it
LARGEST_FILE = 1 << 16


@dataclass
class _Spare:
    file: BinaryIO
    missing_since: float = inf


class Spares:
    def __init__(self, log: Path) -> None:
        self._log, self._release = log, paths.release_file()
        self._folders = paths.state_folder() / "pad", paths.state_folder() / "pad/devices"
        self._spares: dict[Path, _Spare] = {}
        self._swept_at = -inf

    def look(self) -> None:
        for path in sorted(self._spares, key=lambda path: path != self._log):
            with suppress(OSError):
                self._check(path, self._spares[path])
        for path in self._files():
            if path not in self._spares:
                with suppress(OSError):
                    self._spares[path] = _Spare(path.open("rb", 0))

    def paths(self) -> list[Path]:
        """A look finds nothing new until one of these changes."""
        return [*self._folders, *self._files()]

    def has(self, path: Path) -> bool:
        """Whether it is there, or may be about to return."""
        return path in self._spares or os.path.exists(path)

    def forget(self, path: Path) -> None:
        if spare := self._spares.pop(path, None):
            spare.file.close()

    def close(self) -> None:
        for path in list(self._spares):
            self.forget(path)

    def _files(self) -> list[Path]:
        return [self._log, self._release, *(path for folder in self._folders for path in _files_in(folder))]

    def _check(self, path: Path, spare: _Spare) -> None:
        with suppress(FileNotFoundError):
            if os.path.samestat(path.stat(), os.fstat(spare.file.fileno())):
                return
        if path == self._log:
            self._swept_at = now()
        elif not path.exists():
            spare.missing_since = min(spare.missing_since, now())
            if abs(spare.missing_since - self._swept_at) < TOGETHER:
                _restore(path, spare.file.fileno())
            elif now() < spare.missing_since + TOGETHER:
                return
        self.forget(path)


def _files_in(folder: Path) -> list[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [Path(entry) for entry in entries if entry.is_file()]
    return []


def _restore(path: Path, descriptor: int) -> None:
    paths.private(path.parent)
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(os.pread(descriptor, LARGEST_FILE, 0))
    os.utime(path, (os.fstat(descriptor).st_mtime,) * 2)  # A pairing's date is that of its file.
