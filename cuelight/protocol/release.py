"""`cuelight release` and `cuelight reclaim`. A release is a file, so that every later daemon obeys it."""

import time
from pathlib import Path

from cuelight import paths
from cuelight.errors import NoDaemon, UserError
from cuelight.protocol import client, greeting, wire

TIMEOUT = 10


def release(socket: Path) -> str:
    _refuse_elsewhere()
    paths.private(paths.state_folder())
    paths.release_file().touch()
    deadline = time.monotonic() + TIMEOUT
    try:
        while not client.status(socket).released:
            if not paths.release_file().exists():
                raise UserError("the devices were reclaimed in the meantime")
            if time.monotonic() > deadline:
                raise UserError("the daemon has not let go of the devices; run `cuelight restart`")
            time.sleep(0.05)
    except NoDaemon:
        pass
    return "Released. Cuelight leaves every device alone until `cuelight reclaim`."


def reclaim(socket: Path) -> str:
    _refuse_elsewhere()
    try:
        client.send(socket, wire.ReclaimHello(**greeting.origin()))
    except NoDaemon:
        paths.release_file().unlink(missing_ok=True)
        paths.device_notes().unlink(missing_ok=True)
        return "Reclaimed. No daemon is running; the next one takes every device that is free."
    return "Reclaimed. The daemon is taking the devices back."


def _refuse_elsewhere() -> None:
    if greeting.remote_name():
        raise UserError("only a program on the daemon's own machine can do that")
