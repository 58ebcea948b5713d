"""Brings a row's terminal forward, and talks to tmux."""

import logging
import os
import re
from collections.abc import Sequence
from functools import partial
from subprocess import DEVNULL, CalledProcessError

import anyio

from cuelight.protocol.greeting import DESKTOP_VARIABLES, PLACEHOLDER
from scenes.model import Terminal

log = logging.getLogger("cuelight")

TIMEOUT = 5.0


async def go_there(terminal: Terminal, command: Sequence[str]) -> None:
    try:
        with anyio.move_on_after(TIMEOUT):
            if terminal.tmux_socket and re.fullmatch(r"%\d+", terminal.tmux_pane):
                await _switch_tmux(terminal)
            if arguments := _filled(command, terminal.variables | {"tty": terminal.tty}):
                await anyio.run_process(arguments, stdin=DEVNULL, env=os.environ | _desktop_of(terminal))
    except (OSError, ValueError, CalledProcessError) as error:
        log.warning("Could not bring the terminal forward: %s", error)


async def run_tmux(server: str, *arguments: str) -> str:
    """Returns what it prints. Raises OSError, ValueError or CalledProcessError."""
    done = await anyio.run_process(["tmux", "-S", server, *arguments], stdin=DEVNULL)
    return done.stdout.decode(errors="replace").strip()


async def _switch_tmux(terminal: Terminal) -> None:
    tmux = partial(run_tmux, terminal.tmux_socket)
    pane = ["-t", terminal.tmux_pane]
    tty, _, viewers = (await tmux("display", "-p", *pane, "#{pane_tty} #{session_attached}")).partition(" ")
    if tty != terminal.tty:  # The variables were inherited, by a terminal that tmux only started.
        return
    await tmux("select-window", *pane, ";", "select-pane", *pane)
    if viewers == "0" and await tmux("list-clients"):
        await tmux("switch-client", *pane)


def _desktop_of(terminal: Terminal) -> dict[str, str]:
    """Any client can describe a terminal, so we take only addresses, and none that would start a program."""
    known = {name: terminal.desktop[name] for name in DESKTOP_VARIABLES if name in terminal.desktop}
    if not re.fullmatch(r"unix:[^;]*", known.get("DBUS_SESSION_BUS_ADDRESS", "unix:")):
        del known["DBUS_SESSION_BUS_ADDRESS"]
    return known


def _filled(command: Sequence[str], values: dict[str, str]) -> list[str]:
    """Empty unless every placeholder has a value that cannot be taken for an option or for code."""
    names = [name for argument in command for name in PLACEHOLDER.findall(argument)]
    if not all(re.fullmatch(r"[\w/%@:][\w/%@:.+=,-]*", values.get(name, "")) for name in names):
        return []
    return [PLACEHOLDER.sub(lambda found: values[found[1]], argument) for argument in command]
