"""Talks to tmux. Each call is a process, and can raise any of `FAILURES`."""

from subprocess import DEVNULL, CalledProcessError
from typing import NamedTuple

import anyio

from scenes.model import Terminal

FAILURES = (OSError, ValueError, CalledProcessError)

# Before 3.3, tmux does not say whether a client's terminal has the focus.
_HAS_FOCUS = "#{||:#{m:*focused*,#{client_flags}},#{m:3.[012]*,#{version}}}"
_CLIENT = (
    "#{client_control_mode} #{client_name} #{client_activity} #{client_width} #{session_id} #{pane_id} "
    f"#{{pane_tty}} #{{pane_in_mode}} {_HAS_FOCUS} #{{P:#{{pane_id}} }}"
)


class Client(NamedTuple):
    """A terminal that shows a session."""

    name: str  # the path of that terminal
    activity: int  # when its last key came, in seconds since the epoch
    width: int
    session: str
    pane: str  # the active one
    pane_tty: str
    shows_pane: bool  # It has the focus, and neither a menu nor the scrollback covers the pane.
    panes: tuple[str, ...]  # all those of its window


async def run(server: str, *arguments: str) -> str:
    """Returns what it prints."""
    done = await anyio.run_process(["tmux", "-S", server, *arguments], stdin=DEVNULL)
    return done.stdout.decode(errors="replace")


async def clients_of(server: str) -> list[Client]:
    """The one that was used last comes first."""
    clients = []
    for line in (await run(server, "list-clients", "-F", _CLIENT)).splitlines():
        is_program, name, activity, width, session, pane, tty, modes, focus, *panes = line.split(" ")
        shows_pane = (modes, focus, is_program) == ("0", "1", "0")
        clients.append(Client(name, int(activity), int(width), session, pane, tty, shows_pane, tuple(panes)))
    return sorted(clients, key=lambda client: -client.activity)


async def sessions_with(terminal: Terminal) -> list[str]:
    """It is empty if the pane has gone, or if the terminal has only inherited its variables."""
    listed = await run(terminal.tmux_socket, "list-panes", "-a", "-F", "#{session_id} #{pane_id} #{pane_tty}")
    panes = (line.partition(" ") for line in listed.splitlines())
    return [session for session, _, pane in panes if pane == f"{terminal.tmux_pane} {terminal.tty}"]


def shows(client: Client, server: str, terminal: Terminal) -> bool:
    """Whether that terminal is anywhere in the client's window."""
    return server == terminal.tmux_socket and terminal.tmux_pane in client.panes
