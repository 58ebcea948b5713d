"""Putting one daemon in the place of another."""

import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

from cuelight import paths
from cuelight.build import ROOT, build
from cuelight.devices.profiles import usable_profiles
from cuelight.errors import NoAnswer, NoDaemon, UserError
from cuelight.protocol import claim, client, greeting, replies, starting, transport, wire
from cuelight.settings import load_settings

_REPLACED = "The daemon was from another Cuelight, and has been replaced by one in the background."


def restart(socket: Path) -> str:
    """Returns what it has done."""
    if greeting.remote_name():
        raise UserError("the daemon is on another machine; run `cuelight restart` there")
    if starting.ensure_daemon(socket):
        return "No daemon was running, so one has been started."
    if not (snapshot := _status_unless_frozen(socket)):
        _replace(socket, politely=False)
        return "The daemon did not answer, so it was killed. A new one runs in the background."
    if not (before := snapshot.daemon):
        _replace(socket, politely=False)  # If it were asked to quit, it would tell waiting hooks to give up.
        if not paths.release_file().exists():  # It has left its devices in a mode that looks like another's.
            client.send(socket, wire.ReclaimHello(**greeting.origin()))
        return (
            f"{_REPLACED} The old one saved no rows, so those with no launcher return with their next event."
        )
    if before.installed_at != str(ROOT):
        _replace(socket, politely=True)
        return _REPLACED
    # It starts afresh in its own process, and so keeps its terminal or its service manager.
    try:
        client.send(socket, wire.RestartHello(**greeting.origin()))
    except NoAnswer:
        pass  # Someone else has just asked for the same.
    except UserError:
        if before.build == build():
            raise
        _replace(socket, politely=True)  # It may have refused a setting that only this version knows.
        return _REPLACED
    deadline = time.monotonic() + 2 * starting.START_TIMEOUT
    while time.monotonic() < deadline:
        with suppress(NoAnswer):
            if (after := client.status(socket).daemon) and after.started != before.started:
                return "The daemon has restarted."
        time.sleep(0.02)
    raise UserError("the daemon has not come back; run `cuelight restart` again")


def make_way(socket: Path) -> bool:
    """Ends a daemon that nobody started on purpose, and returns whether there was one."""
    try:
        snapshot = client.status(socket)
    except UserError:
        return False
    if not (snapshot.daemon and snapshot.daemon.on_demand):
        return False
    client.quit_daemon(socket)
    return True


def _status_unless_frozen(socket: Path) -> replies.Snapshot | None:
    with suppress(NoAnswer):
        return client.status(socket)
    with suppress(NoAnswer):  # The daemon may have been in the middle of a restart.
        return client.status(socket)
    return None


def _replace(socket: Path, politely: bool) -> None:
    """The new daemon gets the old one's flags."""
    usable_profiles(load_settings().profile)  # The old daemon stays if no new one could start.
    with transport.connect(socket, wire.ACKNOWLEDGED_WITHIN) as link:
        pid = transport.peer_pid(link)
    try:
        if pid is None:
            raise psutil.Error
        process = psutil.Process(pid)
        words, folder = process.cmdline(), process.cwd()
        if "daemon" not in words:
            raise UserError(f"process {process.pid}, which listens at {socket}, is no Cuelight daemon")
        flags = claim.lasting_flags(words)
        if politely:
            client.quit_daemon(socket)
        else:
            ours = transport.identity(socket)
            with suppress(OSError), closing(claim.LockFile.of(socket)) as lock:
                lock.write(None)  # A launcher from the old install would otherwise start that again.
            process.kill()
            client.wait_for_end(socket, ours)
    except psutil.Error:
        raise NoDaemon("the daemon's process cannot be seen from here; restart it where it runs") from None
    starting.ensure_daemon(socket, flags, folder)
    client.status(socket, starting.START_TIMEOUT)
