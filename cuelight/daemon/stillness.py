"""Notices a running row whose agent has stopped without a word, as at a dialog that it does not report.

A full-screen agent redraws a spinner or a timer for as long as it works. So we watch the time at which its
terminal was last written to, and never what was written.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import psutil

from cuelight.daemon.clients.leases import Leases
from cuelight.daemon.system import DaemonSystem
from hooks.launch.command_line import has_option
from hooks.registry import KINDS, adapter_for
from scenes.events import Said
from scenes.messages import Unheard
from scenes.model import AgentId, State, Terminal
from scenes.rows import Row
from surface.clock import now

QUIET = 3.0  # seconds with no news, before we look at all
STILL = 15.0  # Linux notes a write to a terminal only once in 8 s.
REASON = "its terminal has stopped moving, so it may be at a dialog of its own, suspended or finished"


@dataclass
class _Watch:
    tty: str
    stamp: object = None
    since: float = 0.0


class Stillness:
    def __init__(
        self, leases: Leases, system: DaemonSystem, terminal_of: Callable[[AgentId], Terminal | None]
    ) -> None:
        self._leases, self._hub, self._system, self._terminal_of = leases, leases.hub, system, terminal_of
        self._watches: dict[Row, _Watch] = {}
        self._kinds = {kind for kind in KINDS if adapter_for(kind).always_animates}

    async def run(self) -> None:
        while True:
            await self._hub.beat()
            rows = [row for row in self._hub.board.rows if row.conversation.kind in self._kinds]
            quiet = [row for row in rows if row.state is State.RUNNING and now() > row.heard + QUIET]
            self._watches = {row: self._watches.get(row) or _Watch(self._tty_of(row)) for row in quiet}
            for row in rows:
                reason = REASON if row in self._watches and self._is_still(row) else ""
                if row.unheard in ("", REASON) and row.unheard != reason:  # Its agent's own reason is better.
                    self._hub.apply(Said(row.conversation, Unheard(reason)))

    def _tty_of(self, row: Row) -> str:
        terminal = row.terminal or self._terminal_of(row.conversation)
        tty = terminal.tty if terminal and not self._is_headless(row) else ""
        # A terminal with several rows shows only one of them, and we do not know which.
        others = (each.terminal for each in self._hub.board.rows if each is not row)
        return "" if any(each and each.tty == tty for each in others) else tty

    def _is_headless(self, row: Row) -> bool:
        known = self._leases.routers.conversation(row.conversation)
        process = self._leases.process_of(row) or (known and known.agent and known.agent.process)
        with suppress(psutil.Error):
            words = adapter_for(row.conversation.kind).headless_words
            return bool(process and has_option(process.cmdline(), *words))
        return False

    def _is_still(self, row: Row) -> bool:
        watch = self._watches[row]
        if (stamp := self._system.stamp_of(watch.tty)) != watch.stamp:
            watch.stamp, watch.since = stamp, now()
        if row.working.subagents:  # Nothing need move while they work on in the background.
            return False
        return now() >= watch.since + STILL and self._system.is_full_screen(watch.tty)
