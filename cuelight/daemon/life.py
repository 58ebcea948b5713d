"""`cuelight daemon` as a process: what comes before the daemon's start, and after its end."""

import os
import sys
from contextlib import suppress

from cuelight import paths
from cuelight.daemon.main import Exit, Options, run_daemon
from cuelight.errors import UserError, remark
from cuelight.protocol import client, transport
from cuelight.protocol.restart import make_way


def live(options: Options, in_place: bool) -> None:
    """`in_place` says that an on-demand daemon made way for this one before a restart."""
    inherited = transport.inherited_claim()
    options.is_restarted = inherited is not None
    # The emulator runs inside the daemon, so that its presses never cross the agent socket.
    displaced = options.virtual and not inherited and make_way(options.socket)
    why = Exit.USER_LEFT  # This also stands if it fails to start.
    try:
        with transport.listening(options.socket, inherited) as claim:
            why = run_daemon(options, claim.listener)
            if why is Exit.RESTART:
                command = [*paths.PYTHON, "cuelight", *sys.argv[1:]]
                if displaced:
                    command.append("--in-place-of-another")
                os.execve(command[0], command, os.environ | claim.pass_on())
    finally:
        if (displaced or in_place) and why is Exit.USER_LEFT:
            with suppress(UserError):
                if client.ensure_daemon(options.socket):
                    remark("the daemon runs in the background again; `cuelight quit` ends it")
