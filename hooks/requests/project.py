"""An agent's project, and where the paths of a request really lead.

A path is judged after its links have been followed. Whoever makes a `Project` says how to follow them,
because the files may be on another machine.
"""

import posixpath
from collections.abc import Callable, Iterable
from typing import NamedTuple

from hooks.requests import cautions

RealPath = Callable[[str], str | None]  # It gives None where the links cannot be followed.


class Project(NamedTuple):
    directory: str  # the agent's own, or empty if that is not known
    real_path: RealPath
    others: tuple[str, ...] = ()  # further folders that count as a part of it

    def caution_for_directory(self, directory: str | None) -> str | None:
        """When the agent's own directory is not known, every directory is outside it."""
        if not directory or self.is_own(directory) or self._has(directory, self.directory):
            return None
        return f"In {cautions.shortened(self._destination(directory, self.directory))}"

    def subfolder(self, directory: str | None) -> str | None:
        """Words for a directory below the agent's own. It needs no hold, but it must be seen."""
        if not directory or self.is_own(directory) or self.caution_for_directory(directory):
            return None
        return f"In {self.relative(self._destination(directory, self.directory))}"

    def is_own(self, directory: str) -> bool:
        joined = _joined(directory, self.directory)
        return bool(self.directory) and joined.removesuffix("/.").rstrip("/") == self.directory.rstrip("/")

    def caution_for_writing(self, paths: Iterable[str], start: str = "") -> str | None:
        """`start` is where relative paths start from, if that is not the agent's directory."""
        start = start or self.directory
        outside = [path for path in paths if self.folders and not self._has(path, start)]
        if any(None not in self._destinations(path, start) for path in outside):
            return cautions.WRITES_OUTSIDE
        return cautions.UNFOLLOWED if outside else None

    def caution_for_links(self, paths: Iterable[str], start: str | None = None) -> str | None:
        """For a path in a command or an argument that reads as the project's own, and is not."""
        start = _joined(start or "", self.directory)
        folders = [self.real_path(each) or each for each in self.folders]
        for path in paths:
            if any(_is_within(posixpath.normpath(_joined(path, start)), each) for each in self.folders):
                for real in filter(None, self._destinations(path, start)):
                    if not any(_is_within(real, folder) for folder in folders):
                        return f"Follows a link to {cautions.shortened(real)}"
        return None

    def shown(self, path: str, start: str = "") -> str:
        """The path as it was sent, and where it leads if that is somewhere else."""
        start = start or self.directory
        real, as_written = self._destination(path, start), posixpath.normpath(_joined(path, start))
        # The project itself may lie behind a link, and that is no news.
        return path if self.relative(real) == self.relative(as_written) else f"{path} (really {real})"

    def relative(self, path: str) -> str:
        """A path of the project, from the agent's directory. Any other stays as it is."""
        for folder in filter(None, (self.directory, self.directory and self.real_path(self.directory))):
            if _is_within(path, folder):
                return posixpath.relpath(path, folder)
        return path

    @property
    def folders(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (self.directory, *self.others))))

    def _has(self, path: str, start: str) -> bool:
        folders = [self.real_path(each) or each for each in self.folders]
        return all(
            real and any(_is_within(real, folder) for folder in folders)
            for real in self._destinations(path, start)
        )

    def _destination(self, path: str, start: str) -> str:
        """The more surprising one, if there are two."""
        as_written = posixpath.normpath(_joined(path, start))
        return next(
            (real for real in self._destinations(path, start) if real and real != as_written), as_written
        )

    def _destinations(self, path: str, start: str) -> list[str | None]:
        """After a link, `..` means one thing to the system and another to an agent that tidies paths."""
        joined = _joined(path, start)
        spellings = dict.fromkeys([joined, posixpath.normpath(joined)])
        return [self.real_path(each) if posixpath.isabs(each) else each for each in spellings]


def _joined(path: str, start: str) -> str:
    return path if path.startswith("~") else posixpath.join(start, path)


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(posixpath.normpath(folder).rstrip("/") + "/")
