"""`cuelight daemon` as a process: what comes before the daemon's start, and after its end."""

import os
import sys
from contextlib import suppress

from cuelight import client, paths
from cuelight.daemon.main import Exit, Options, run_daemon
from cuelight.errors import UserError, remark
from cuelight.restart import make_way


def live(options: Options, in_place: bool) -> None:
    """`in_place` says that an on-demand daemon made way for this one before a restart."""
    # The emulator runs inside the daemon, so that its presses never cross the agent socket.
    displaced = options.virtual and make_way(options.socket)
    why = Exit.LEFT  # also if it fails to start
    try:
        why = run_daemon(options)
    finally:
        if (displaced or in_place) and why is Exit.LEFT:
            with suppress(UserError):
                client.ensure_daemon(options.socket)
                remark("the daemon runs in the background again; `cuelight quit` ends it")
    if why is Exit.RESTART:
        command = [*paths.PYTHON, "cuelight", *sys.argv[1:], *["--in-place-of-another"] * displaced]
        os.execv(command[0], command)
