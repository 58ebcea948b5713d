"""The agent socket. Everything that depends on its being a Unix socket is here, or in `claim.py`."""

import os
import socket
import struct
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from cuelight.errors import NoDaemon, UserError
from cuelight.protocol.greeting import remote_name

LONGEST_PATH = 103  # bytes, on macOS; Linux allows 107
_SOL_LOCAL, _LOCAL_PEERPID = 0, 2


def connect(path: Path, timeout: float) -> socket.socket:
    check_length(path)
    link = socket.socket(socket.AF_UNIX)
    try:
        if path.stat().st_uid != os.getuid() and not remote_name():
            raise UserError(f"{path} belongs to another user; choose another with --socket")
        link.settimeout(timeout)
        _connect_when_there_is_room(link, path, time.monotonic() + timeout)
    except (FileNotFoundError, ConnectionRefusedError):
        link.close()
        raise NoDaemon(f"no daemon at {path}; start one with `cuelight daemon`") from None
    except BaseException:
        link.close()
        raise
    return link


def _connect_when_there_is_room(link: socket.socket, path: Path, deadline: float) -> None:
    """With a full queue, connecting fails at once whatever the timeout. A restart can fill it."""
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            return link.connect(str(path))
        time.sleep(0.01)
    return link.connect(str(path))


def identity(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


def peer_pid(link: socket.socket) -> int | None:
    with suppress(OSError):
        if sys.platform == "darwin":
            return link.getsockopt(_SOL_LOCAL, _LOCAL_PEERPID)
        credentials = link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
        return int(struct.unpack("3i", credentials)[0]) or None
    return None


def place_of(pid: int | None) -> str | None:
    """Where a client is, as the kernel has it: empty if it is here, and None if it has already gone.

    Otherwise it is in a container or behind ssh, and this is the same for all clients in that place.
    """
    if sys.platform != "linux":
        import psutil

        with suppress(psutil.Error):
            if pid:
                return "ssh" if psutil.Process(pid).name() == "ssh" else ""
        return None
    if pid is None:  # It is outside our own container.
        return "outside"
    try:
        with open(f"/proc/{pid}/comm", "rb", 0) as name:
            return "ssh" if name.read(16) == b"ssh\n" else _container_of(pid)
    except (FileNotFoundError, ProcessLookupError):
        return None


def _container_of(pid: int) -> str:
    try:
        namespace = os.readlink(f"/proc/{pid}/ns/pid")
    except PermissionError:  # It has another user or more privileges, but we can count its process ids.
        ids = Path(f"/proc/{pid}/status").read_bytes().partition(b"\nNSpid:")[2].partition(b"\n")[0]
        return "unseen" if len(ids.split()) > 1 else ""
    return "" if namespace == own_container() else namespace


@cache
def own_container() -> str:
    with suppress(OSError):
        return os.readlink("/proc/self/ns/pid")
    return ""


def check_length(path: Path) -> None:
    if len(os.fsencode(path)) > LONGEST_PATH:
        raise UserError(
            f"the socket path {path} is over {LONGEST_PATH} bytes; give a shorter one with --socket"
        )
