"""Decides when an absent user is told something, once for each cause, and in what words."""

from collections.abc import Callable
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from anyio.abc import TaskGroup

from cuelight.daemon.hub import Hub
from cuelight.daemon.notices.deliveries import Deliveries, Notice
from cuelight.settings import Notifications
from scenes.model import BUSY, WAITING, State
from scenes.rows import Row
from scenes.words.masking import masked
from surface.clock import now

RELOAD = 3.0  # seconds in which a surface that has gone may only be reloading


@dataclass
class _Memory:
    state: State
    turn_since: float | None = None
    unheard_since: float | None = None
    told_waits: set[object] = field(default_factory=set)


class Notifier:
    def __init__(
        self, hub: Hub, settings: Callable[[], Notifications], link: Callable[[], str], tasks: TaskGroup
    ) -> None:
        self.deliveries = Deliveries(settings, tasks)
        self._hub, self._settings, self._link = hub, settings, link
        self._memories: WeakKeyDictionary[Row, _Memory] = WeakKeyDictionary()
        hub.on_row.append(self._follow)

    async def run(self) -> None:
        while True:
            await self._hub.beat()
            if self._settings().desktop or self._settings().urls:
                for row in self._hub.board.rows:
                    self._check_wait(row)

    def _memory(self, row: Row) -> _Memory:
        return self._memories.setdefault(row, _Memory(row.state_before_restart))

    def _follow(self, row: Row) -> None:
        memory = self._memory(row)
        memory.unheard_since = (memory.unheard_since or now()) if row.looks_unheard else None
        before, memory.state = memory.state, row.reported
        if row.reported in BUSY:
            memory.turn_since = memory.turn_since or now()
            return
        began, memory.turn_since = memory.turn_since, None
        if row.reported is State.ERROR and before is not State.ERROR:
            self._tell_result(row, "has failed")
        elif row.reported is State.SUCCESS and began and now() - began >= self._settings().long_turn:
            self._tell_result(row, "has finished")

    def _tell_result(self, row: Row, what: str) -> None:
        notice = self._notice(row, what, row.message, "The pad:")
        self.deliveries.send(lambda: notice)

    def _check_wait(self, row: Row) -> None:
        told, cause = self._memory(row).told_waits, _cause_of_wait(row)
        if cause is None:
            told.clear()
        elif cause not in told and self._is_due(row):
            told.add(cause)
            self.deliveries.send(lambda: self._about_wait(row) if _cause_of_wait(row) == cause else None)

    def _is_due(self, row: Row) -> bool:
        front = row.front
        # With time running out and no pad open, only a push can bring an answer.
        is_timed = front is not None and front.answerable and front.deadline is not None
        is_urgent = is_timed and self._hub.board.attendance.unattended_for(now()) >= RELOAD
        since = self._memory(row).unheard_since or (front or row).since
        return is_urgent or now() - since >= self._settings().waiting_after

    def _about_wait(self, row: Row) -> Notice:
        if row.looks_unheard:
            return self._notice(row, "has not been heard from", row.unheard, "The pad:")
        view = self._hub.board.view(row, now())
        if view.offered is None:
            link_words = "Answer at the keyboard. The pad:"
        else:
            left = view.offered.seconds_left
            link_words = "Answer:" if left is None else f"Answer within {left} s:"
        return self._notice(row, "is waiting for you", view.brief or row.message, link_words)

    def _notice(self, row: Row, what: str, text: str, link_words: str) -> Notice:
        view = self._hub.board.view(row, now())
        body = f"{view.name} {what}" + (f": {masked(text)}" if text and self._settings().include_text else "")
        return Notice(f"Cuelight {view.place} {view.accent}", body, self._link(), link_words)


def _cause_of_wait(row: Row) -> object | None:
    """The same for as long as the row waits for the same thing."""
    if not (row.names and (row.state in WAITING or row.looks_unheard)):
        return None
    if row.looks_unheard:
        return row.unheard
    return row.front.serial if row.front else row.since
