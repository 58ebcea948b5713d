"""Where Cuelight keeps its files."""

import os
import stat
import sys
import warnings
from itertools import chain, takewhile
from pathlib import Path

from platformdirs import PlatformDirs

_FOLDERS = PlatformDirs("cuelight", appauthor=False)

# -P keeps the working directory off the import path.
PYTHON = [sys.executable, "-P", "-m"]


def settings_file() -> Path:
    return _FOLDERS.user_config_path / "settings.toml"


def own_profiles() -> Path:
    return _FOLDERS.user_config_path / "profiles"


def state_folder() -> Path:
    return _FOLDERS.user_state_path


def pad_folder() -> Path:
    return private(state_folder()) / "pad"


def runtime_folder() -> Path:
    with warnings.catch_warnings(action="ignore"):  # about falling back to the temporary directory
        return _FOLDERS.user_runtime_path


def release_file() -> Path:
    return state_folder() / "devices-released"


def device_notes() -> Path:
    return runtime_folder() / "devices.json"


def socket_path(given: Path | str | None) -> Path:
    return Path(given).expanduser().absolute() if given else runtime_folder() / "agents.sock"


def remake(folder: Path) -> None:
    """For the folder of a socket or a plugin. It raises if that has gone and is not ours to make again.

    The system removes XDG_RUNTIME_DIR at logout, and makes it again at the next login.
    """
    if not folder.is_dir():
        is_the_systems = folder.parent == Path(os.environ.get("XDG_RUNTIME_DIR", ""))
        if folder != runtime_folder() or (is_the_systems and not folder.parent.is_dir()):
            raise FileNotFoundError(f"{folder} has gone")
        private(folder)


def private(folder: Path) -> Path:
    """Makes the folder if need be. It may be under /tmp, where someone else could have been first."""
    # Missing parents are made private too, since an XDG_RUNTIME_DIR that others can read is passed over.
    missing = takewhile(lambda each: not each.is_dir(), chain([folder], folder.parents))
    for each in reversed(list(missing)):
        each.mkdir(mode=0o700, exist_ok=True)
    found = folder.stat()
    if found.st_uid != os.getuid():
        raise PermissionError(f"{folder} belongs to another user; remove it")
    if stat.S_IMODE(found.st_mode) != 0o700:
        folder.chmod(0o700)
    return folder
