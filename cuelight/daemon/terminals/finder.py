"""Which terminal each row runs in, with or without a launcher."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import psutil

from cuelight.daemon.clients.leases import Leases
from cuelight.daemon.shared_feeds import SharedFeed
from cuelight.location import terminal_of
from hooks.processes import is_alive, is_stopped
from scenes.model import AgentId, State, Terminal
from scenes.rows import Row


class _Found(NamedTuple):
    news: tuple[AgentId, State]  # the row's, when we looked
    process: psutil.Process
    terminal: Terminal | None


class Finder:
    def __init__(
        self, leases: Leases, feeds: Collection[SharedFeed], go_there: Callable[[], Sequence[str]]
    ) -> None:
        self._leases, self._feeds, self._go_there = leases, feeds, go_there
        self._found: WeakKeyDictionary[Row, _Found] = WeakKeyDictionary()
        leases.hub.on_row.append(self._remember)

    def terminal_of(self, row: Row) -> Terminal | None:
        """A row can outlast its agent, which can then no longer be asked."""
        if row.terminal:
            return row.terminal
        process = self._agent_of(row)
        if process and (terminal := terminal_of(process, self._go_there())):
            return terminal
        found = self._found.get(row)
        return found.terminal if found and not is_alive(found.process) else None

    def is_on_screen(self, row: Row, terminal: Terminal) -> bool:
        """Whether its terminal shows this row's conversation. If it may show another's, it does not count."""
        if self._is_out_of_sight(row):
            return False
        others = (each for each in self._leases.hub.board.rows if each is not row)
        return not any(self._runs_in(each, terminal.tty) for each in others)

    def _runs_in(self, row: Row, tty: str) -> bool:
        found = self._found.get(row)
        terminal = row.terminal or (found.terminal if found else None)
        process = self._process_of(row) if terminal and terminal.tty == tty else None
        return bool(process and is_alive(process) and not self._is_out_of_sight(row))

    def _is_out_of_sight(self, row: Row) -> bool:
        if row in self._leases.out_of_sight:
            return True
        if process := self._process_of(row):
            return is_stopped(process)
        found = self._found.get(row)  # If that process lives on, it has turned to another conversation.
        return bool(found and not row.terminal and is_alive(found.process))

    def _process_of(self, row: Row) -> psutil.Process | None:
        return self._leases.process_of(row) or self._agent_of(row)

    def _agent_of(self, row: Row) -> psutil.Process | None:
        known = self._leases.routers.conversation(row.conversation)
        if known and known.agent:
            return known.agent.process if known.agent.has_terminal else None
        return next(filter(None, (feed.process_showing(row.conversation) for feed in self._feeds)), None)

    def _remember(self, row: Row) -> None:
        """It looks only when the row's state changes, so that a tool call costs no more."""
        found, news = self._found.get(row), (row.conversation, row.reported)
        if row.terminal or (found and found.news == news):
            return
        if process := self._agent_of(row):
            self._found[row] = _Found(news, process, self.terminal_of(row))
