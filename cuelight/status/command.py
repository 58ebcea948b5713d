"""`cuelight status`.

The daemon has everything loaded, so it makes the text. If it will not, or is slow, `display.py` takes over.
"""

import os
import sys
import time

from cuelight.protocol import shortcut

TIMEOUT = 1.0
COLOUR_VARIABLES = ("TERM", "COLORTERM", "NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE")


def status(
    socket: str | None = None,
    watch: bool = False,
    as_json: bool = False,
    line: bool = False,
    tmux: bool = False,
) -> None:
    plain = "plain-in-tmux" if shortcut.is_run_by_tmux() else "plain"
    form = "json" if as_json else "tmux" if tmux else plain if line else None
    if not watch and (text := _from_the_daemon(socket, form)) is not None:
        print(text, end="")
        return
    from cuelight import paths
    from cuelight.status import display

    if watch:
        display.watch(paths.socket_path(socket), form)
    else:
        display.show(paths.socket_path(socket), form, _screen())


def _from_the_daemon(socket: str | None, form: str | None) -> str | None:
    wish: dict[str, object] = {"line": form} if form else {"screen": _screen()}
    try:
        reply = shortcut.ask(socket, {"type": "status"} | wish, TIMEOUT)
    except OSError:
        return None
    return reply[1:].decode() if reply.startswith(b"=") and reply.endswith(b"\n") else None


def _screen() -> dict[str, object]:
    """The fields of `wire.Screen`."""
    from shutil import get_terminal_size

    from cuelight.build import build

    is_terminal = bool(sys.stdout and sys.stdout.isatty())
    return {
        "build": build(),
        "utc_offset": time.localtime().tm_gmtoff,
        "width": get_terminal_size().columns if is_terminal else 1000,
        "is_terminal": is_terminal,
        "variables": {name: os.environ[name] for name in COLOUR_VARIABLES if name in os.environ},
    }
