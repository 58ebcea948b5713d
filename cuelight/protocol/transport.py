"""The agent socket. Everything that depends on its being a Unix socket is here."""

import os
import socket
import stat
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cuelight import paths
from cuelight.errors import AlreadyRunning, NoDaemon, UserError

LONGEST_PATH = 103  # bytes, on macOS; Linux allows 107
_PASSED_ON = "CUELIGHT_CLAIM"
_SOL_LOCAL, _LOCAL_PEERPID = 0, 2


def remote_name() -> str:
    """Set where the daemon is at the far end of a forwarded or mounted socket."""
    return os.environ.get("CUELIGHT_HOST", "")


def connect(path: Path, timeout: float) -> socket.socket:
    _check_length(path)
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


class SocketClaim(NamedTuple):
    """Only the holder of the lock may replace or remove the socket."""

    lock: int
    listener: socket.socket

    def pass_on(self) -> dict[str, str]:
        """The variables with which this process keeps the claim through an exec, and misses no client."""
        for descriptor in self.lock, self.listener.fileno():
            os.set_inheritable(descriptor, True)
        return {_PASSED_ON: f"{self.lock} {self.listener.fileno()}"}


def inherited_claim() -> SocketClaim | None:
    if not (passed := os.environ.pop(_PASSED_ON, "")):
        return None
    lock, listener = map(int, passed.split())
    for descriptor in lock, listener:
        os.set_inheritable(descriptor, False)
    return SocketClaim(lock, socket.socket(fileno=listener))


@contextmanager
def listening(path: Path, inherited: SocketClaim | None = None) -> Iterator[SocketClaim]:
    with ExitStack() as held:
        claim = inherited or _open_claim(path)
        held.callback(os.close, claim.lock)
        held.enter_context(claim.listener)
        if not inherited:
            _bind(claim, path)
        ours = identity(path)
        try:
            yield claim
        finally:
            if identity(path) == ours:
                path.unlink()


def _open_claim(path: Path) -> SocketClaim:
    _check_length(path)
    if path.parent == paths.runtime_folder() or not path.parent.exists():
        paths.private(path.parent)
    lock = os.open(f"{path}.lock", os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600)
    return SocketClaim(lock, socket.socket(socket.AF_UNIX))


def _bind(claim: SocketClaim, path: Path) -> None:
    from filelock import lock_descriptor  # Only a daemon needs it, and every command imports this module.

    if not lock_descriptor(claim.lock, blocking=False):
        raise AlreadyRunning(f"a daemon already runs at {path}; end it with `cuelight quit`")
    _remove_stale(path)
    mask = os.umask(0o177)
    try:
        claim.listener.bind(str(path))
    finally:
        os.umask(mask)
    claim.listener.listen(socket.SOMAXCONN)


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
    return "" if namespace == _own_namespace() else namespace


@cache
def _own_namespace() -> str:
    return os.readlink("/proc/self/ns/pid")


def _remove_stale(path: Path) -> None:
    if not os.path.lexists(path):
        return
    if not stat.S_ISSOCK(path.lstat().st_mode):
        raise UserError(f"{path} exists and is not a socket; choose another with --socket")
    try:
        connect(path, 1).close()
    except NoDaemon:
        path.unlink()
    else:
        raise AlreadyRunning(f"something else listens at {path}; choose another with --socket")


def _check_length(path: Path) -> None:
    if len(os.fsencode(path)) > LONGEST_PATH:
        raise UserError(
            f"the socket path {path} is over {LONGEST_PATH} bytes; give a shorter one with --socket"
        )
