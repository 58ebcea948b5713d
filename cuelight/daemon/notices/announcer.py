"""Says in words which row a Scene button has selected: in tmux's message line, and on the desktop."""

import logging
from collections.abc import Callable
from contextlib import suppress
from subprocess import DEVNULL, CalledProcessError

import anyio
from anyio.abc import TaskGroup

from cuelight.daemon.hub import Hub, start_contained
from cuelight.daemon.notices.deliveries import desktop_command
from cuelight.daemon.terminals import run_tmux
from cuelight.location import own_terminal
from cuelight.settings import Notifications
from cuelight.status.lines import for_tmux
from scenes import views
from scenes.events import Effect, Selected
from scenes.model import AgentId, Terminal
from scenes.rows import Row
from scenes.words.masking import masked
from surface.clock import now

log = logging.getLogger("cuelight")

SHOWN_FOR = 3.0
TIMEOUT = 2.0


class Announcer:
    def __init__(
        self,
        hub: Hub,
        settings: Callable[[], Notifications],
        terminal_of: Callable[[AgentId], Terminal | None],
        tasks: TaskGroup,
        draws_a_pad: bool,
    ) -> None:
        self._hub, self._settings, self._terminal_of, self._tasks = hub, settings, terminal_of, tasks
        self._pad_terminal = own_terminal(()) if draws_a_pad else Terminal()
        self._in_order, self._latest = anyio.Lock(), 0
        self._servers: set[str] = set()
        self._fronts: dict[Row, object] = {}  # each row's request when the message went up
        self._shown_until = 0.0
        hub.on_effect.append(self._announce)
        hub.on_row.append(self._take_down)

    def _announce(self, effect: Effect) -> None:
        rows = self._hub.board.rows
        if not (isinstance(effect, Selected) and (row := rows.find(effect.conversation))):
            return
        view = self._hub.board.view(row, now())
        # tmux keeps its messages, and a running command is not worth the risk of its arguments.
        text = view.activity.partition(" ")[0] if view.activity and not view.unheard else views.headline(row)
        name, text = f"{view.place} {view.name}", masked(text)
        if self._settings().selection_on_desktop:
            start_contained(self._tasks, _notify, f"Cuelight {name}", text)
        if self._settings().selection_in_tmux:
            terminals = [self._terminal_of(row.conversation), *(each.terminal for each in rows)]
            self._servers = {each.tmux_socket for each in terminals if each and each.tmux_socket}
            self._fronts, self._shown_until = {each: each.front for each in rows}, now() + SHOWN_FOR
            self._show(f"{name}: {text}", SHOWN_FOR)

    def _take_down(self, row: Row) -> None:
        """tmux stops drawing its panes under a message, and nobody may be left looking at an old prompt."""
        if now() < self._shown_until and row.front is not self._fronts.get(row):
            self._fronts, self._shown_until = {}, 0.0
            self._show("", 0.001)

    def _show(self, text: str, seconds: float) -> None:
        self._latest += 1
        start_contained(self._tasks, self._send, self._latest, text, seconds)

    async def _send(self, number: int, text: str, seconds: float) -> None:
        # A message is also a pattern for strftime, and an argument that ends in ";" would end the command.
        message = ["-d", str(round(seconds * 1000)), "--", for_tmux(text).replace("%", "%%") + " "]
        async with self._in_order:
            for server in self._servers if number == self._latest else ():
                with anyio.move_on_after(TIMEOUT), suppress(OSError, ValueError, CalledProcessError):
                    for client in await self._clients_of(server):
                        await run_tmux(server, "display-message", "-c", client, *message)

    async def _clients_of(self, server: str) -> list[str]:
        """One that shows our own pad is left out, since the message would freeze that."""
        own = self._pad_terminal.tmux_pane if server == self._pad_terminal.tmux_socket else None
        listed = await run_tmux(server, "list-clients", "-F", "#{client_name} #{P:#{pane_id} }")
        return [client for client, *panes in map(str.split, listed.splitlines()) if own not in panes]


async def _notify(title: str, body: str) -> None:
    try:
        with anyio.move_on_after(TIMEOUT):
            await anyio.run_process(desktop_command(title, body), stdin=DEVNULL)
    except (OSError, CalledProcessError) as error:
        reason = error.strerror if isinstance(error, OSError) else f"exit code {error.returncode}"
        log.warning("Could not show the selected row on the desktop: %s", reason)
