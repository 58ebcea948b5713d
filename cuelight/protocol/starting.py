"""Whether there is a daemon, and of which version, and starting one where there is none.

A launcher keeps this in memory, so it does without the types of `replies.py`.
"""

import os
import subprocess
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from cuelight.build import build
from cuelight.errors import NoAnswer, NoDaemon, UserError
from cuelight.protocol import claim, greeting, transport, wire
from cuelight.protocol.exchange import exchange
from hooks.decoding.json_data import decode_or_none
from hooks.install import links

if TYPE_CHECKING:
    from cuelight.protocol.replies import Snapshot

START_TIMEOUT = 10.0


class _Daemon(Struct):
    build: str


class _Status(Struct, tag="status"):
    daemon: _Daemon | None = None


def other_version_at(socket: Path, timeout: float) -> wire.Trouble | None:
    with suppress(UserError):
        reply = exchange(socket, wire.line(wire.StatusHello(**greeting.origin())), timeout)
        if status := decode_or_none(reply, _Status):
            return other_version(status)
    return None


def other_version(snapshot: "Snapshot | _Status") -> wire.Trouble | None:
    """Returns a notice if the daemon is not running the code that this command is."""
    theirs = snapshot.daemon.build if snapshot.daemon else "an earlier version"
    if theirs == build():
        return None
    fix = "run `cuelight restart`"
    if greeting.remote_name():
        fix = f"install the same Cuelight on both machines, then {fix} beside the daemon"
    return wire.Trouble("daemon", f"the daemon is from another version ({theirs}; this is {build()})", fix)


def is_listening(socket: Path) -> bool:
    try:
        transport.connect(socket, wire.ACKNOWLEDGED_WITHIN).close()
    except NoDaemon:
        return False
    except (BlockingIOError, TimeoutError):
        pass  # The daemon is frozen, and its backlog is full.
    return True


def ensure_daemon(socket: Path, flags: Sequence[str] = (), folder: str = "/") -> bool:
    """Returns whether there was none."""
    if is_listening(socket):
        return False
    if greeting.remote_name():
        raise NoDaemon(f"the link to the daemon at {socket} is down")
    with closing(claim.open_lock(socket)) as lock:
        if take_unless_listening(socket, lock):
            _start(socket, lock, flags, folder)
    return True


def revive_daemon(socket: Path, record: claim.Record) -> bool:
    """Returns False if someone else has the lock, or has ended the daemon since `record` was read."""
    was_removed = not os.path.lexists(f"{socket}.lock")
    with closing(claim.open_lock(socket)) as lock:
        if not lock.take() or is_listening(socket):
            return False
        if was_removed:
            lock.write(record)
        if not lock.read():
            return False
        _start(socket, lock, record.flags, record.folder)
    return True


def take_unless_listening(socket: Path, lock: claim.LockFile) -> bool:
    """The lock's holder is a daemon that is starting, is ending, or is about to make its socket again."""
    began = time.monotonic()
    while not lock.take():
        if is_listening(socket):
            return False
        record = lock.read()
        if time.monotonic() > began + (
            claim.MENDS_WITHIN if record and record.has_started else START_TIMEOUT
        ):
            raise NoAnswer(f"a daemon holds {socket}.lock, but does not listen; it may be suspended")
        time.sleep(0.01)
    return not is_listening(socket)


def _start(socket: Path, lock: claim.LockFile, flags: Sequence[str], folder: str) -> None:
    """The daemon inherits the lock, so that nobody else starts one meanwhile."""
    if record := lock.read():
        lock.write(replace(record, has_started=False))
    variables = {name: value for name, value in os.environ.items() if name != "CUELIGHT_LEASE"}
    daemon = subprocess.Popen(
        [*links.own_command(), "daemon", *flags, "--socket", socket, "--on-demand"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        cwd=folder if os.path.isdir(folder) else "/",
        env=variables | {claim.PASSED_ON: str(lock.descriptor)},
        pass_fds=[lock.descriptor],
        start_new_session=True,
    )
    lock.close()  # If we were suspended with it, no daemon could follow this one.
    assert daemon.stderr
    deadline = time.monotonic() + START_TIMEOUT
    with daemon.stderr:
        while not is_listening(socket):
            if daemon.poll() is not None and not is_listening(socket):
                last_words = daemon.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise NoDaemon(f"the daemon did not start: {last_words.removeprefix('cuelight: ')}")
            if time.monotonic() > deadline:
                raise NoDaemon("the daemon did not start in time")
            time.sleep(0.01)
