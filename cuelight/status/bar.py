"""`cuelight status --line` and `--tmux`, which a status bar runs every few seconds.

Like the relay, this uses built-in modules only, and the daemon makes the line. Unless that comes promptly,
the ordinary command takes over, and says what is wrong.
"""

import _socket
import os
import sys

TIMEOUT = 1.0


def show_if_plain(words: list[str]) -> bool:
    """Takes the words after `status`, and returns whether it has printed the line."""
    path, words = os.environ.get("CUELIGHT_SOCKET") or usual_socket(), list(words)
    if "--socket" in words[:-1]:
        at = words.index("--socket")
        path = words[at + 1]
        del words[at : at + 2]
    if words not in (["--line"], ["--tmux"]):
        return False
    try:
        reply = _ask(path, "tmux" if words == ["--tmux"] else form_of_line())
    except OSError:
        return False
    if is_line := reply.startswith(b"=") and reply.endswith(b"\n"):
        print(reply[1:-1].decode())
    return is_line


def form_of_line() -> str:
    """tmux runs the commands of its bar with TMUX set, but in no pane."""
    return "plain-in-tmux" if "TMUX" in os.environ and "TMUX_PANE" not in os.environ else "plain"


def usual_socket() -> str:
    """Returns where `paths.socket_path` leads on an ordinary system."""
    folder, user = os.environ.get("XDG_RUNTIME_DIR", ""), os.getuid()
    if not folder and sys.platform == "darwin":
        folder = os.path.expanduser("~/Library/Caches/TemporaryItems")
    elif not folder and not os.path.isdir(folder := f"/run/user/{user}"):
        folder = f"{os.environ.get('TMPDIR') or '/tmp'}/runtime-{user}"
    return os.path.join(folder, "cuelight/agents.sock")


def _ask(path: str, form: str) -> bytes:
    if os.stat(path).st_uid != os.getuid() and not os.environ.get("CUELIGHT_HOST"):
        raise PermissionError
    link, reply = _socket.socket(_socket.AF_UNIX), b""
    try:
        link.settimeout(TIMEOUT)
        link.connect(path)
        link.sendall(b'{"version":1,"type":"status","line":"%s"}\n' % form.encode())
        while chunk := link.recv(1 << 16):
            reply += chunk
    finally:
        link.close()
    return reply
