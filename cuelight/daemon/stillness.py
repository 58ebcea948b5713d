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
from hooks.processes import is_stopped
from hooks.registry import KINDS, adapter_for
from scenes.events import Said
from scenes.messages import Unheard
from scenes.model import State, Terminal
from scenes.rows import Row
from surface.clock import now

QUIET = 3.0  # seconds with no news, before we look at all
STILL = 15.0  # Linux notes a write to a terminal only once in 8 s.
SUSPENDED = "it is suspended; `fg` in its terminal brings it back"
NOT_MOVING = "its terminal has stopped moving, so it may be at a dialog of its own, or finished"


@dataclass
class _Watch:
    process: psutil.Process | None
    tty: str  # It is empty where no spinner is due.
    stamp: object = None
    since: float = 0.0


class Stillness:
    def __init__(
        self, leases: Leases, system: DaemonSystem, terminal_of: Callable[[Row], Terminal | None]
    ) -> None:
        self._leases, self._hub, self._system, self._terminal_of = leases, leases.hub, system, terminal_of
        self._watches: dict[Row, _Watch] = {}
        # Each beat leaves only those that are running, or that still have our reason.
        self._rows = dict.fromkeys(self._hub.board.rows)
        self._hub.on_row.append(lambda row: self._rows.setdefault(row))

    async def run(self) -> None:
        while True:
            await self._hub.beat()
            rows = [row for row in self._rows if row.names and _is_of_concern(row)]
            self._rows = dict.fromkeys(rows)
            quiet = [row for row in rows if row.state is State.RUNNING and now() > row.heard + QUIET]
            self._watches = {row: self._watches.get(row) or self._watch(row) for row in quiet}
            for row in rows:
                reason = self._reason(row, self._watches[row]) if row in self._watches else ""
                # A reason that its agent has given is better than ours.
                if row.unheard != reason and row.unheard in ("", SUSPENDED, NOT_MOVING):
                    self._hub.apply(Said(row.conversation, Unheard(reason)))

    def _watch(self, row: Row) -> _Watch:
        known = self._leases.routers.conversation(row.conversation)
        process = self._leases.process_of(row) or (known.agent.process if known and known.agent else None)
        terminal = self._terminal_of(row)
        tty = terminal.tty if terminal and process and _animates(row.conversation.kind, process) else ""
        # A terminal with several rows shows only one of them, and we do not know which.
        others = (each.terminal for each in self._hub.board.rows if each is not row)
        return _Watch(process, "" if any(each and each.tty == tty for each in others) else tty)

    def _reason(self, row: Row, watch: _Watch) -> str:
        if watch.process and is_stopped(watch.process):
            return SUSPENDED
        if (stamp := self._system.stamp_of(watch.tty)) != watch.stamp:
            watch.stamp, watch.since = stamp, now()
        if row.working.subagents:  # Nothing need move while they work on in the background.
            return ""
        return NOT_MOVING if now() >= watch.since + STILL and self._system.is_full_screen(watch.tty) else ""


def _is_of_concern(row: Row) -> bool:
    return row.state is State.RUNNING or row.unheard in (SUSPENDED, NOT_MOVING)


def _animates(kind: str, process: psutil.Process | None) -> bool:
    with suppress(psutil.Error):
        if kind in KINDS and (adapter := adapter_for(kind)).always_animates:
            return not (process and has_option(process.cmdline(), *adapter.headless_words))
    return False
