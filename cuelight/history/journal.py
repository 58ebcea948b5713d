"""Private files of JSON Lines that only grow, until they are rotated. The newest of a set comes first."""

import errno
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple

from cuelight import paths


class Written(NamedTuple):
    position: int
    line: bytes


def files_named(stem: str, older: int) -> list[Path]:
    return [paths.state_folder() / f"{stem}{f'.{age}' if age else ''}.jsonl" for age in range(older + 1)]


def is_full(path: Path, largest: int) -> bool:
    return path.exists() and path.stat().st_size >= largest


def rotate(files: Sequence[Path]) -> None:
    for newer, older in reversed(list(pairwise(files))):
        if newer.exists():
            newer.replace(older)


def append(path: Path, lines: Iterable[bytes]) -> Iterator[Written]:
    """Says where each is as soon as it has been written, since a later one may fail."""
    paths.private(path.parent)
    with open(path, "a+b", 0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        if (size := file.tell()) and os.pread(file.fileno(), 1, size - 1) != b"\n":
            file.write(b"\n")
        for line in lines:
            if file.write(line) < len(line):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
            yield Written(file.tell() - len(line), line)


def open_if_there(path: Path) -> BinaryIO | None:
    try:
        return path.open("rb")
    except FileNotFoundError:
        return None
