"""The paths of ours that agents and the login service are given. They stay the same through any upgrade.

An upgrade can move both the Python and our code, so these are links in one folder, which we point anew.
It is always in the home folder, as the agents' own settings are: a variable could differ between a shell and
the daemon, or name a place that another user can take once it has been cleaned.
"""

import os
import shlex
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

_ROOT = Path(__file__).resolve().parents[2]
# A venv's copy of Python finds its library only from where it is.
_PYTHON = Path(sys.executable if os.path.islink(sys.executable) else vars(sys)["_base_executable"])
_OWN_FILES = Path(sys.executable), _ROOT / "hooks/relay.py"
_THROUGH_LINKS = "python", "source/hooks/relay.py", "cuelight"
_COMMAND = [sys.executable, "-P", "-m", "cuelight"]
# A link would not do for this one, since Python looks for its venv beside the name that it is called by.
_SCRIPT = f"""\
#!/bin/sh
[ -x {shlex.quote(sys.executable)} ] && exec {shlex.join(_COMMAND)} "$@"
exec cuelight "$@"
"""

_is_dry_run = ContextVar("is_dry_run", default=False)


class Ways(NamedTuple):
    python: Path  # It has only the standard library.
    source: Path  # the folder that holds `hooks`
    command: list[str]  # stands for `cuelight`


def ways() -> Ways:
    """Returns the links if they lead here, and otherwise where they would lead."""
    folder = _folder()
    if _is_safe(folder) and (_is_dry_run.get() or _lead_here(folder)):
        return Ways(folder / "python", folder / "source", [str(folder / "cuelight")])
    return Ways(Path(sys.executable), _ROOT, _COMMAND)


def point() -> None:
    """Makes the links lead to this Cuelight, if they can."""
    folder = _folder()
    with suppress(OSError):
        if _is_safe(folder) and not _lead_here(folder):
            for each in folder.parents[1], folder.parent, folder:
                each.mkdir(mode=0o700, exist_ok=True)
            draft = folder / f".{os.getpid()}"  # A hook may start at any moment, so each is swapped whole.
            draft.unlink(missing_ok=True)
            for name, target in ("python", _PYTHON), ("source", _ROOT):
                draft.symlink_to(target)
                draft.replace(folder / name)
            draft.touch(0o700)
            draft.write_bytes(os.fsencode(_SCRIPT))
            draft.replace(folder / "cuelight")


def mend(only_if_made: bool = False) -> None:
    """Links that lead to another Cuelight are left alone for as long as that is there."""
    folder = _folder()
    is_whole = all(os.path.exists(folder / name) for name in _THROUGH_LINKS)
    if not is_whole and (os.path.isdir(folder) or not only_if_made):
        point()


def files() -> list[Path]:
    """Those that `mend` and `has_moved` look for."""
    return [*_OWN_FILES, *(_folder() / name for name in _THROUGH_LINKS)]


@contextmanager
def as_if_pointed() -> Iterator[None]:
    token = _is_dry_run.set(True)
    try:
        yield
    finally:
        _is_dry_run.reset(token)


def has_moved() -> bool:
    """Whether an upgrade has taken away the files that this process was started from."""
    return not all(map(os.path.exists, _OWN_FILES))


def own_command() -> list[str]:
    """Returns what runs `cuelight`, even if this one has moved."""
    return _COMMAND if os.path.exists(sys.executable) else [shutil.which("cuelight") or "cuelight"]


def _folder() -> Path:
    return Path(os.path.expanduser("~/.local/share/cuelight"))


def _lead_here(folder: Path) -> bool:
    with suppress(OSError):
        targets = (folder / "python").readlink(), (folder / "source").readlink()
        is_ours = targets == (_PYTHON, _ROOT) and (folder / "cuelight").read_bytes() == os.fsencode(_SCRIPT)
        return is_ours and os.access(folder / "cuelight", os.X_OK)
    return False


def _is_safe(folder: Path) -> bool:
    """Whether nobody else can write from the home folder down. Some systems give each user a group."""
    if not folder.is_absolute():  # There is no home.
        return False
    for each in folder, *folder.parents[:3]:
        try:
            found = each.stat()
        except OSError:
            if each == folder.parents[2]:
                return False
            continue
        others = stat.S_IWOTH | (0 if 0 < found.st_gid == os.getuid() else stat.S_IWGRP)
        if found.st_uid != os.getuid() or found.st_mode & others:
            return False
    return True
