"""Reaching Windows from WSL, whose programs can be started by their names."""

import os
import shutil
import subprocess
from pathlib import Path


def is_wsl() -> bool:
    return "WSL_DISTRO_NAME" in os.environ or any(Path("/proc/sys/fs/binfmt_misc").glob("WSLInterop*"))


def windows_path(path: Path | str) -> str:
    wslpath = shutil.which("wslpath")
    done = wslpath and subprocess.run([wslpath, "-w", path], capture_output=True, text=True).stdout.strip()
    return done or str(path)


def open_in_windows(page: Path) -> None:
    if explorer := shutil.which("explorer.exe"):  # Its exit code says nothing.
        subprocess.run([explorer, windows_path(page)], stdin=subprocess.DEVNULL)
