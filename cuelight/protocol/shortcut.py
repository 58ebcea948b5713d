"""One question to the daemon, for `status` and `next`, which tmux runs from its bar or from a key.

This loads next to nothing. If it fails, `client.py` tries again, and says what is wrong.
"""

import _socket
import os
import sys

from cuelight.protocol import greeting


def is_run_by_tmux() -> bool:
    """tmux runs the commands of its bar and its keys with TMUX set, but in no pane."""
    return "TMUX" in os.environ and "TMUX_PANE" not in os.environ


def usual_socket() -> str:
    """Returns where `paths.socket_path` leads on an ordinary system."""
    folder, user = os.environ.get("XDG_RUNTIME_DIR", ""), os.getuid()
    if not folder and sys.platform == "darwin":
        folder = os.path.expanduser("~/Library/Caches/TemporaryItems")
    elif not folder and not os.path.isdir(folder := f"/run/user/{user}"):
        folder = f"{os.environ.get('TMPDIR') or '/tmp'}/runtime-{user}"
    return os.path.join(folder, "cuelight/agents.sock")


def ask(socket: str | None, hello: greeting.Fields, timeout: float) -> bytes:
    """Raises OSError."""
    path = socket or usual_socket()
    if os.stat(path).st_uid != os.getuid() and not greeting.remote_name():
        raise PermissionError
    link, reply = _socket.socket(_socket.AF_UNIX), b""
    try:
        link.settimeout(timeout)
        link.connect(path)
        link.sendall(greeting.line(hello | greeting.origin()))
        while chunk := link.recv(1 << 16):
            reply += chunk
    finally:
        link.close()
    return reply
