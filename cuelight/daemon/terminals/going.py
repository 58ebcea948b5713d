"""Brings a row's terminal forward, and returns to where a round of Next began."""

import logging
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from subprocess import DEVNULL

import anyio
from anyio.abc import TaskGroup

from cuelight.daemon.hub import Hub, start_contained
from cuelight.daemon.terminals import tmux
from cuelight.daemon.terminals.finder import Finder
from cuelight.protocol.greeting import DESKTOP_VARIABLES, PLACEHOLDER
from scenes.events import Effect, GoBack, Raise
from scenes.model import Terminal

log = logging.getLogger("cuelight")

TIMEOUT = 5.0
FORGOTTEN = 3600  # A client with no key for so many seconds before another's may have nobody in front of it.


class Going:
    def __init__(
        self,
        hub: Hub,
        finder: Finder,
        command: Callable[[], Sequence[str]],
        pad: Terminal,
        tasks: TaskGroup,
    ) -> None:
        """`pad` is the terminal in which we draw one, if we do."""
        self._hub, self._finder, self._command, self._pad, self._tasks = hub, finder, command, pad, tasks
        self._tmux_in_order, self._commands_in_order = anyio.Lock(), anyio.Lock()
        self._began_at: dict[str, tmux.Client] = {}  # by server
        hub.on_effect.append(self._follow)

    def _follow(self, effect: Effect) -> None:
        if isinstance(effect, Raise):
            row = self._hub.board.rows.find(effect.conversation)
            terminal = effect.terminal or (self._finder.terminal_of(row) if row else None)
            start_contained(self._tasks, self._go_there, terminal or Terminal(), effect)
        elif isinstance(effect, GoBack):
            start_contained(self._tasks, self._go_back)

    async def _go_there(self, terminal: Terminal, effect: Raise) -> None:
        try:
            async with self._tmux_in_order:
                if effect.begins_round:
                    self._began_at = {}
                if terminal.tmux_socket:
                    with anyio.move_on_after(TIMEOUT):
                        await self._switch(terminal, effect.by_key)
            arguments = _filled(self._command(), terminal.variables | {"tty": terminal.tty})
            if arguments and terminal != Terminal():
                async with self._commands_in_order:
                    with anyio.move_on_after(TIMEOUT):
                        variables = os.environ | _desktop_of(terminal)
                        await anyio.run_process(arguments, stdin=DEVNULL, env=variables)
        except tmux.FAILURES as error:
            log.warning("Could not bring the terminal forward: %s", error)

    async def _switch(self, terminal: Terminal, by_key: bool) -> None:
        server = terminal.tmux_socket
        if not (sessions := await tmux.sessions_with(terminal)):
            return
        clients = await tmux.clients_of(server)
        if not by_key:  # The one that shows our own pad should go on showing it.
            clients.sort(key=lambda client: tmux.shows(client, server, self._pad))
        if not clients:
            pane = ["-t", terminal.tmux_pane]
            await tmux.run(server, "select-window", *pane, ";", "select-pane", *pane)
            return
        # A key moves the client that it was pressed in. A pad leaves a session to the one that shows it.
        used = [each for each in clients if each.activity > clients[0].activity - FORGOTTEN]
        client = next((each for each in used if each.session in sessions and not by_key), clients[0])
        self._began_at.setdefault(server, clients[0])
        session = client.session if client.session in sessions else sessions[0]
        await _move(server, client, f"{session}:.{terminal.tmux_pane}")

    async def _go_back(self) -> None:
        async with self._tmux_in_order:
            began_at, self._began_at = self._began_at, {}
            for server, client in began_at.items():
                # Its pane may have been moved meanwhile, or closed.
                for target in f"{client.session}:.{client.pane}", client.pane, client.session:
                    with anyio.move_on_after(TIMEOUT), suppress(*tmux.FAILURES):
                        await _move(server, client, target)
                        break


async def _move(server: str, client: tmux.Client, target: str) -> None:
    await tmux.run(server, "switch-client", "-c", client.name, "-t", target)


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
