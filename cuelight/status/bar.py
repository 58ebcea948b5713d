"""`cuelight status --line` and `--tmux`, which a status bar runs every few seconds.

The daemon makes the line. Unless that comes promptly, the ordinary command takes over.
"""

from cuelight.protocol import shortcut

TIMEOUT = 1.0


def show_if_plain(words: list[str]) -> bool:
    """Takes the words after `status`, and returns whether it has printed the line."""
    path, words = shortcut.socket_among(words)
    if words not in (["--line"], ["--tmux"]):
        return False
    form = "tmux" if words == ["--tmux"] else form_of_line()
    try:
        reply = shortcut.ask(path, f'"type":"status","line":"{form}"', TIMEOUT)
    except OSError:
        return False
    if is_line := reply.startswith(b"=") and reply.endswith(b"\n"):
        print(reply[1:-1].decode())
    return is_line


def form_of_line() -> str:
    return "plain-in-tmux" if shortcut.is_run_by_tmux() else "plain"
