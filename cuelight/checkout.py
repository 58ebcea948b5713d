"""Which repository and branch a directory is in.

This reads a few of git's files, and never runs git, whose configuration can make it run other programs.
Whatever is missing or damaged is left empty. It can be slow, as on a network disk, so call it in a thread.
"""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scenes.messages import Checkout

POLL = 2.0  # seconds between two looks
LONGEST_FILE = 4096

_BRANCH = re.compile(r"ref: refs/heads/(?!\.invalid$)(\S+)")  # the reftable format keeps that dummy here


class _Tree(NamedTuple):
    root: Path
    own: Path  # git's folder for this worktree
    common: Path  # git's folder for all the worktrees of the repository

    @property
    def project(self) -> str:
        if self.own == self.common:
            return self.root.name
        is_hidden = self.common.name.startswith(".")  # A bare repository or a submodule is not hidden.
        return self.common.parent.name if is_hidden else self.common.name.removesuffix(".git")


def read_checkout(home: str, directory: str) -> Checkout:
    """The project is that of `home`. The branch is that of `directory`, while it is in the same one."""
    if not (first := _tree_of(home)):
        return Checkout()
    current = _tree_of(directory) if directory != home else None
    tree = current if current and current.common == first.common else first
    branch = _BRANCH.fullmatch(_line(tree.own / "HEAD"))
    return Checkout(
        first.project, branch[1] if branch else "", tree.root.name if tree.own != tree.common else ""
    )


def files_behind(directory: str) -> list[Path]:
    """Until one of these changes, comes or goes, the directory stays in the same repository and branch."""
    tree, files = _tree_of(directory), []
    for root in _roots(directory):
        if not (tree and root == tree.root):
            files.append(root / ".git")
            continue
        # Git writes to its folder all the time, and HEAD is enough to show that the folder has gone.
        return [*files, root / ".git/HEAD", tree.own / "HEAD"]
    return files


def _roots(directory: str) -> list[Path]:
    return [Path(directory), *Path(directory).parents] if os.path.isabs(directory) else []


def _tree_of(directory: str) -> _Tree | None:
    with suppress(OSError, ValueError):
        for root in _roots(directory):
            marker = root / ".git"
            if marker.exists():
                own = marker if marker.is_dir() else root / _line(marker).removeprefix("gitdir: ")
                common = own / _line(own / "commondir")
                return _Tree(root, Path(os.path.realpath(own)), Path(os.path.realpath(common)))
    return None


def _line(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_file():  # opening a pipe would wait for ever
            with path.open(encoding="utf-8", errors="replace") as file:
                return file.readline(LONGEST_FILE).strip()
    return ""
