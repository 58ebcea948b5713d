"""The few settings that a launcher needs before its agent starts.

Checking the settings file takes longer than all the rest of a launch, so the result is kept until the
file changes.
"""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from cuelight import __version__, paths
from cuelight.errors import in_one_line
from cuelight.files import write_atomically
from surface.errors import FileError


class Preferences(NamedTuple):
    approval_timeout: int
    go_there: Sequence[str]
    progress: bool
    mcp: bool


def load_preferences(complain: Callable[[str], None]) -> Preferences:
    """A broken file gives a complaint and the defaults, because the agent runs all the same."""
    version = _version_of_settings()
    with suppress(OSError, ValueError, TypeError):
        kept_version, kept = json.loads((paths.state_folder() / "launch-settings.json").read_bytes())
        if kept_version == version:
            return Preferences(**kept)

    from cuelight.settings import Settings, load_settings

    try:
        preferences = _taken_from(load_settings())
    except (FileError, OSError) as error:
        complain(in_one_line(error))
        return _taken_from(Settings())
    with suppress(OSError):  # The next launch will check the file again.
        content = json.dumps([version, preferences._asdict()]).encode()
        write_atomically(paths.private(paths.state_folder()) / "launch-settings.json", content)
    return preferences


def _taken_from(settings: object) -> Preferences:
    return Preferences(*(getattr(settings, name) for name in Preferences._fields))


def _version_of_settings() -> list[object]:
    """It is taken before the file is read, so that a change in between is seen the next time."""
    path = paths.settings_file()
    try:
        found = path.stat()
    except OSError as error:
        return [__version__, error.errno, os.path.islink(path), os.path.islink(path.parent)]
    return [__version__, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns]
