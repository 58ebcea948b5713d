"""One question to the daemon, and starting a daemon where there is none."""

import os
import subprocess
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from msgspec.structs import replace

from cuelight.build import build
from cuelight.errors import NoAnswer, NoDaemon, UserError
from cuelight.protocol import claim, greeting, replies, transport, wire
from cuelight.protocol.exchange import exchange, no_answer
from hooks.decoding.json_data import BadJson, decode
from hooks.install import links

START_TIMEOUT = 10.0
FIRST_SCAN = 1.5  # how long a new daemon may take to bring up a device


def send(socket: Path, hello: wire.Hello, timeout: float = wire.SILENCE_LIMIT) -> replies.Reply:
    try:
        reply: replies.Reply = decode(exchange(socket, wire.line(hello), timeout), replies.Reply)
    except BadJson as error:
        raise no_answer(socket, error) from None
    if isinstance(reply, wire.Error):
        raise UserError(reply.message)
    return reply


def status(socket: Path, timeout: float = wire.SILENCE_LIMIT) -> replies.Snapshot:
    reply = send(socket, wire.StatusHello(**greeting.origin()), timeout)
    assert isinstance(reply, replies.Snapshot)
    return reply


def open_pad(socket: Path, lan: bool) -> wire.Ok:
    reply = send(socket, wire.PadHello(lan, **greeting.origin()), START_TIMEOUT)
    assert isinstance(reply, wire.Ok)
    return reply


def other_version(snapshot: replies.Snapshot) -> wire.Trouble | None:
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
        if _take_unless_listening(socket, lock):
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


def _take_unless_listening(socket: Path, lock: claim.LockFile) -> bool:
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


def ensure_daemon_with_devices(socket: Path) -> None:
    """A daemon that has yet to find its surfaces would hand a blocking request back."""
    if ensure_daemon(socket):
        deadline = time.monotonic() + FIRST_SCAN
        while not status(socket).surfaces and time.monotonic() < deadline:
            time.sleep(0.05)


def quit_daemon(socket: Path) -> None:
    """Returns once the daemon has let go of everything, so that another can start."""
    if not (is_listening(socket) or greeting.remote_name()):
        claim.wait_while_mending(socket)
        with suppress(OSError), closing(claim.LockFile.of(socket, may_create=False)) as lock:
            if _take_unless_listening(socket, lock):
                lock.write(None)  # The daemon has died, and launchers are not to start it again.
    ours = transport.identity(socket)
    send(socket, wire.QuitHello(**greeting.origin()))
    wait_for_end(socket, ours)


def wait_for_end(socket: Path, ours: int | None) -> None:
    """`ours` is the identity that the socket had, since another daemon may be quick to follow."""
    deadline = time.monotonic() + START_TIMEOUT
    while transport.identity(socket) == ours and is_listening(socket):
        if time.monotonic() > deadline:
            raise UserError("the daemon has not ended")
        time.sleep(0.02)
