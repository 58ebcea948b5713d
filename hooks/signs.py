"""What shows that something is worth another look."""

from os import PathLike, fspath
from typing import ClassVar, Self

from msgspec import Struct


class Signs(Struct, frozen=True):
    """A change to one of these files, or the end of one of these processes. A file need not be there yet."""

    # Looks go on for this many seconds after each, so no shorter wait needs a sign of its own.
    FOLLOWED_FOR: ClassVar[float] = 7.0

    files: frozenset[str] = frozenset()
    pids: frozenset[int] = frozenset()

    @classmethod
    def in_files(cls, *paths: str | PathLike[str]) -> Self:
        """An empty path is left out."""
        return cls(frozenset(fspath(path) for path in paths if path))
