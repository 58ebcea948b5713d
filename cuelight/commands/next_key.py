"""`cuelight next`, which sits on a key."""

import sys

from cuelight.protocol import shortcut

TIMEOUT = 3.0


def go_to_next(socket: str | None = None) -> None:
    try:
        if shortcut.ask(socket, {"type": "next"}, TIMEOUT).startswith(b'{"type":"ok"'):
            return
    except TimeoutError:  # It may yet act, so it is not asked again.
        _fail("the daemon does not answer; try `cuelight restart`")
        return
    except OSError:
        pass
    from cuelight import paths
    from cuelight.errors import UserError
    from cuelight.protocol import client, greeting, wire

    try:
        client.send(paths.socket_path(socket), wire.NextHello(**greeting.origin()))
    except UserError as error:
        _fail(str(error))


def _fail(reason: str) -> None:
    """tmux would cover the pane with anything that a key's command prints, or with its exit code."""
    import subprocess
    from contextlib import suppress

    from cuelight.errors import remark
    from cuelight.status.lines import for_tmux_message

    if shortcut.is_run_by_tmux():
        message = for_tmux_message(f"cuelight: {reason}")
        with suppress(OSError):
            if subprocess.run(["tmux", "display-message", message], capture_output=True).returncode == 0:
                return
    remark(reason)
    sys.exit(1)
