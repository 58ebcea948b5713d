"""What a client first tells the daemon, as the plain fields of `wire.py`'s messages.

A launcher says this before its agent starts, and so cannot wait for those types to load.
"""

import json
import os
import re
from collections.abc import Mapping, Sequence

TYPE_CHECKING = False  # A status bar would wait for `typing` to load.
if TYPE_CHECKING:
    from typing import Any

VERSION = 1
PLACEHOLDER = re.compile(r"\{(\w+)\}")  # in the setting go_there
# A daemon that was started at login, or from another terminal, lacks these or has others.
DESKTOP_VARIABLES = (
    *("DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS"),
    *("SWAYSOCK", "I3SOCK", "NIRI_SOCKET", "HYPRLAND_INSTANCE_SIGNATURE"),
    *("WEZTERM_UNIX_SOCKET", "KITTY_LISTEN_ON"),
)

Fields = dict[str, "Any"]


def line(fields: Fields) -> bytes:
    """An argument or a directory name may not be UTF-8, hence the replacement."""
    text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="replace") + b"\n"


def remote_name() -> str:
    """Set where the daemon is at the far end of a forwarded or mounted socket."""
    return os.environ.get("CUELIGHT_HOST", "")


def origin() -> Fields:
    """The fields that every hello from this process starts with."""
    return {"version": VERSION, "pid": os.getpid(), "host": remote_name(), "hostname": os.uname().nodename}


def own_description(label: str | None, command: str, home: str = "") -> Fields:
    try:
        here = os.getcwd()
    except OSError:  # The folder has been deleted, but the shell still has its name.
        here = os.path.join("/", os.environ.get("PWD", ""))
    return {
        "label": label or os.path.basename(here),
        "cwd": here,
        "is_automatic": not label,
        "command": command,
        "home": os.path.normpath(os.path.join(here, home)),
    }


def own_terminal(go_there: Sequence[str]) -> Fields:
    for descriptor in range(3):
        try:
            return terminal(os.environ, os.ttyname(descriptor), go_there)
        except OSError:  # It is no terminal, or one that has no name in this container.
            continue
    return terminal(os.environ, "", go_there)


def terminal(environment: Mapping[str, str], tty: str, go_there: Sequence[str]) -> Fields:
    names = {name for argument in go_there for name in PLACEHOLDER.findall(argument)}
    return {
        "tmux_socket": environment.get("TMUX", "").rsplit(",", 2)[0],
        "tmux_pane": environment.get("TMUX_PANE", ""),
        "tty": tty,
        "variables": {name: environment[name] for name in names if name in environment},
        "desktop": {name: environment[name] for name in DESKTOP_VARIABLES if name in environment},
    }
