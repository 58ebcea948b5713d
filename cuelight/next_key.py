"""`cuelight next`, which sits on a key."""

import os
import sys

from cuelight.protocol import shortcut

TIMEOUT = 3.0


def go_if_plain(words: list[str]) -> bool:
    """Takes the words after `next`. It returns False only if the daemon has certainly not acted."""
    path, words = shortcut.socket_among(words)
    if words or os.environ.get("CUELIGHT_HOST"):
        return False
    try:
        return shortcut.ask(path, f'"type":"next","pid":{os.getpid()}', TIMEOUT).startswith(b'{"type":"ok"')
    except TimeoutError:
        fail("the daemon does not answer; try `cuelight restart`")
        return True
    except OSError:
        return False


def fail(reason: str) -> None:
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
