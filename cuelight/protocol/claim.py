"""The right to listen at a socket. It is a lock on a file beside that, so that there are never two daemons.

The file also holds a `Record` until the daemon is ended on purpose. A record with no lock on it is therefore
from a daemon that has died, and says how to start that again.
"""

import fcntl
import os
import socket
import stat
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from cuelight import paths
from cuelight.errors import AlreadyRunning, NoDaemon, UserError
from cuelight.protocol import transport
from hooks.decoding.json_data import decode_or_none

PASSED_ON = "CUELIGHT_CLAIM"  # It has the descriptor of the lock, and after a restart that of the listener.
MENDS_WITHIN = 2.0  # how long a running daemon may take to make its socket again
LONGEST_RECORD = 1 << 16
# These flags belong to a daemon's terminal or service manager, or are given anew.
_NOT_PASSED_ON = ("--virtual", "--in-place-of-another", "--unless-running", "--on-demand")


class Record(msgspec.Struct, frozen=True):
    flags: list[str]
    folder: str
    container: str  # A container that has the socket's folder must not start a daemon of its own there.
    has_started: bool = True


def lasting_flags(command: list[str]) -> list[str]:
    """Those of a daemon's command line that its successor should have."""
    flags, words = [], iter(command[command.index("daemon") + 1 :])
    for word in words:
        if word == "--socket":
            next(words, None)
        elif word not in _NOT_PASSED_ON and not word.startswith("--socket="):
            flags.append(word)
    return flags


class LockFile:
    """It can still be read and written after it has been removed."""

    def __init__(self, file: BinaryIO) -> None:
        self.descriptor, self.close = file.fileno(), file.close

    @classmethod
    def of(cls, socket_path: Path, may_create: bool = True) -> "LockFile":
        flags = os.O_RDWR | os.O_NOFOLLOW | (os.O_CREAT if may_create else 0)
        return cls(open(os.open(f"{socket_path}.lock", flags, 0o600), "rb", 0))

    def take(self) -> bool:
        try:
            fcntl.flock(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def read(self) -> Record | None:
        if os.fstat(self.descriptor).st_uid != os.getuid():
            return None
        content = os.pread(self.descriptor, LONGEST_RECORD, 0)
        return decode_or_none(content, Record) if content else None

    def write(self, record: Record | None) -> None:
        with suppress(OSError, UnicodeError):  # Without a record, the next command starts a daemon.
            content = msgspec.json.encode(record) if record else b""
            os.ftruncate(self.descriptor, os.pwrite(self.descriptor, content, 0))


class Claim:
    """Only its holder may replace or remove the socket."""

    def __init__(self, path: Path, lock: LockFile, listener: socket.socket | None) -> None:
        self.path, self.is_inherited = path, listener is not None
        self._lock = lock
        self._record: Record | None = None
        self.listener = listener or _replace_stale(path)
        self._identity = transport.identity(path)

    def record(self, record: Record | None) -> None:
        self._record = record
        self._lock.write(record)

    def mend(self) -> None:
        """Makes the socket and the lock again if they have gone. It raises if the socket is lost for good.

        The socket comes first, because that decides who stays if another daemon is just starting.
        """
        if (found := transport.identity(self.path)) is None:
            paths.remake(self.path.parent)
            self.listener, self._identity = _bind(self.path), transport.identity(self.path)
        elif found != self._identity:
            raise AlreadyRunning("something else has taken its place")
        with suppress(OSError):
            if transport.identity(Path(f"{self.path}.lock")) != os.fstat(self._lock.descriptor).st_ino:
                if (lock := LockFile.of(self.path)).take():
                    lock.write(self._record)
                    self._lock, lock = lock, self._lock
                    lock.write(None)  # A launcher that has the old one open would not see a later quit.
                lock.close()

    def pass_on(self) -> dict[str, str]:
        """The variables with which this process keeps the claim through an exec, and misses no client."""
        descriptors = self._lock.descriptor, self.listener.fileno()
        for descriptor in descriptors:
            os.set_inheritable(descriptor, True)
        return {PASSED_ON: " ".join(map(str, descriptors))}

    def close(self) -> None:
        if transport.identity(self.path) == self._identity:
            self.path.unlink(missing_ok=True)
        self.listener.close()
        self._lock.close()


def wait_while_mending(path: Path) -> None:
    """If the lock file has gone, a daemon may still be running, and about to make that again."""
    deadline = time.monotonic() + MENDS_WITHIN
    while not os.path.lexists(f"{path}.lock") and time.monotonic() < deadline:
        with _lock_above(path, fcntl.LOCK_EX) as is_busy:
            if not is_busy:
                return
        time.sleep(0.01)


@contextmanager
def _lock_above(path: Path, how: int) -> Iterator[bool]:
    """The runtime folder's parent outlasts a cleaner. It is not ours, so a lock on it is only a hint."""
    with ExitStack() as held:
        is_busy = False
        try:
            if path.parent == paths.runtime_folder():
                held.callback(os.close, descriptor := os.open(path.parents[1], os.O_RDONLY))
                fcntl.flock(descriptor, how | fcntl.LOCK_NB)
        except OSError as error:
            is_busy = isinstance(error, BlockingIOError)
        yield is_busy


def open_lock(path: Path) -> LockFile:
    transport.check_length(path)
    wait_while_mending(path)
    if path.parent == paths.runtime_folder() or not path.parent.exists():
        paths.private(path.parent)
    return LockFile.of(path)


@contextmanager
def listening(path: Path) -> Iterator[Claim]:
    """Whoever has started us may have taken the lock for us."""
    passed = [int(word) for word in os.environ.pop(PASSED_ON, "").split()]
    for descriptor in passed:
        os.set_inheritable(descriptor, False)
    with closing(LockFile(open(passed[0], "rb", 0)) if passed else open_lock(path)) as lock:
        if not lock.take():
            raise AlreadyRunning(f"a daemon already runs at {path}; end it with `cuelight quit`")
        listener = socket.socket(fileno=passed[1]) if passed[1:] else None
        with _lock_above(path, fcntl.LOCK_SH), closing(Claim(path, lock, listener)) as claim:
            yield claim


def _bind(path: Path) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    try:
        listener.bind(str(path))
        path.chmod(0o600)  # Nobody can connect before it listens.
        listener.listen(socket.SOMAXCONN)
    except OSError:
        listener.close()
        raise
    return listener


def _replace_stale(path: Path) -> socket.socket:
    if os.path.lexists(path):
        if not stat.S_ISSOCK(path.lstat().st_mode):
            raise UserError(f"{path} exists and is not a socket; choose another with --socket")
        try:
            transport.connect(path, 1).close()
        except NoDaemon:
            path.unlink(missing_ok=True)
        else:
            raise AlreadyRunning(f"something else listens at {path}; choose another with --socket")
    return _bind(path)
