"""One question to the daemon, for the commands that tmux runs from its bar or from a key.

Like the relay, this uses built-in modules only. If it fails, the ordinary command says what is wrong.
"""

import _socket
import os
import sys


def socket_among(words: list[str]) -> tuple[str, list[str]]:
    """Returns the daemon's socket, and the words that do not name it."""
    if "--socket" not in words[:-1]:
        return os.environ.get("CUELIGHT_SOCKET") or usual_socket(), words
    at = words.index("--socket")
    return words[at + 1], words[:at] + words[at + 2 :]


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


def ask(path: str, fields: str, timeout: float) -> bytes:
    """`fields` are those of the first line, as JSON. Raises OSError."""
    if os.stat(path).st_uid != os.getuid() and not os.environ.get("CUELIGHT_HOST"):
        raise PermissionError
    link, reply = _socket.socket(_socket.AF_UNIX), b""
    try:
        link.settimeout(timeout)
        link.connect(path)
        link.sendall(b'{"version":1,%s}\n' % fields.encode())
        while chunk := link.recv(1 << 16):
            reply += chunk
    finally:
        link.close()
    return reply
