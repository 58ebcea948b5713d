"""What the kernel must report, if we are to know when a path leads to anything new."""

import os
import resource
import stat
from collections.abc import Hashable, Iterator
from enum import Enum, auto
from typing import NamedTuple, Protocol

MOST_LINKS = 40


class Aspect(Enum):
    PLACE = auto()  # It is moved or removed.
    ENTRIES = auto()  # Something comes into that folder, or leaves it.
    CONTENT = auto()  # That file is written to, or loses a name.


class Mark(NamedTuple):
    path: str
    aspect: Aspect


class Kernel(Protocol):
    """Each thing that it reports has a key. Marks that come to the same thing share theirs."""

    def fileno(self) -> int:
        """It can be read while there is something to collect."""

    def add_mark(self, mark: Mark) -> Hashable: ...

    def add_process(self, pid: int) -> Hashable: ...

    def remove(self, key: Hashable) -> None: ...

    def collect(self) -> set[Hashable]:
        """Those that have happened since the last call. It never waits."""

    def close(self) -> None: ...


def marks_of(path: str) -> Iterator[Mark]:
    """The folder stands in for what cannot be marked itself: a link, a socket, or a name that is missing."""
    at, is_folder, links = "/", True, 0
    ahead = (path if os.path.isabs(path) else os.path.join(os.getcwd(), path)).split("/")
    while ahead and is_folder and links < MOST_LINKS:
        if not (name := ahead.pop(0)):
            continue
        step = f"{at.rstrip('/')}/{name}"
        try:
            mode = os.lstat(step).st_mode
        except FileNotFoundError:
            break
        if stat.S_ISLNK(mode):
            yield Mark(at, Aspect.ENTRIES)
            target, links = os.readlink(step), links + 1
            at, ahead = "/" if os.path.isabs(target) else at, [*target.split("/"), *ahead]
        elif stat.S_ISDIR(mode) or stat.S_ISREG(mode):
            at, is_folder = step, stat.S_ISDIR(mode)
            yield Mark(at, Aspect.PLACE)
        else:
            break
    yield Mark(at, Aspect.ENTRIES if is_folder else Aspect.CONTENT)


def if_to_spare(descriptor: int) -> int:
    """Clients need descriptors more than we do. A new one is the lowest that is free."""
    if 0 < resource.getrlimit(resource.RLIMIT_NOFILE)[0] <= 2 * descriptor:
        os.close(descriptor)
        raise OSError("descriptors are short")
    return descriptor
