"""Decides when an absent user is told something, once for each cause, and in what words."""

from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlencode
from weakref import WeakKeyDictionary, WeakSet

from anyio.abc import TaskGroup

from cuelight.daemon.clients.leases import Leases
from cuelight.daemon.notices.deliveries import Deliveries, Notice
from cuelight.settings import Notifications
from hooks.sessions.session import USAGE_LIMIT
from scenes.model import BUSY, WAITING, State
from scenes.recap import masked_line
from scenes.rows import Row
from scenes.words.masking import masked
from surface.clock import now
from surface.phrases import time_of_day

RELOAD = 3.0  # seconds in which a surface that has gone may only be reloading
LONG_STALL = 300.0  # A shorter one is only a pause between two tries.
EARLY = 1 / 3  # of a request's time; its user needs the rest to reach a phone and read
RAN_UNASKED = "ran something risky without asking"


@dataclass
class _Memory:
    state: State
    turn_since: float | None = None
    unheard_since: float | None = None
    told_stall: float | None = None  # its end
    told_risks: tuple[str, ...] = ()
    failed_turn: int | None = None  # its serial
    seen_end: float | None = None  # To mark that turn unread again calls for no push.
    told_waits: set[object] = field(default_factory=set)


class Notifier:
    def __init__(
        self, leases: Leases, settings: Callable[[], Notifications], link: Callable[[], str], tasks: TaskGroup
    ) -> None:
        self.deliveries = Deliveries(settings, tasks)
        self._hub, self._settings, self._link = leases.hub, settings, link
        self._demo_rows = leases.demo_rows  # What they do is made up, so nobody is called for it.
        self._memories: WeakKeyDictionary[Row, _Memory] = WeakKeyDictionary()
        self._undecided = WeakSet[Row]()
        self._started = now()
        self._hub.on_row.append(self._follow)

    async def run(self) -> None:
        while True:
            await self._hub.beat()
            if self._settings().desktop or self._settings().urls:
                for row in sorted(self._undecided, key=lambda row: row.index):
                    if not (row.names and self._check(row)):
                        self._undecided.remove(row)

    def _check(self, row: Row) -> bool:
        """Returns whether a notice may yet fall due, even if the row stays as it is."""
        memory = self._memory(row)
        self._check_wait(row)
        # The last daemon has told of the turns that ended in its time.
        if row.reported in BUSY or row.ended_at >= self._started:
            self._check_stall(row)
            self._check_risks(row)
            if row.unseen_risks != memory.told_risks:
                return True
        return _cause_of_wait(row) not in (None, *memory.told_waits)

    def _memory(self, row: Row) -> _Memory:
        return self._memories.setdefault(row, _Memory(row.state_before_restart))

    def _follow(self, row: Row) -> None:
        if row in self._demo_rows:
            return
        self._undecided.add(row)
        memory = self._memory(row)
        memory.unheard_since = (memory.unheard_since or now()) if row.looks_unheard else None
        if row.turn and row.turn.record.seen:
            memory.seen_end = row.ended_at
        before, memory.state = memory.state, row.reported
        if row.reported in BUSY:
            memory.turn_since = memory.turn_since or now()
            return
        began, memory.turn_since = memory.turn_since, None
        if row.reported is State.ERROR:
            # One failure is told once, although a dialog may have hidden it meanwhile.
            if before is not State.ERROR and not (row.turn and row.turn.serial == memory.failed_turn):
                self._tell_result(row, "has failed")
            memory.failed_turn = row.turn.serial if row.turn else None
        elif row.reported is State.SUCCESS and began and now() - began >= self._settings().long_turn:
            self._tell_result(row, "has finished")

    def _tell_result(self, row: Row, what: str) -> None:
        memory, stall = self._memory(row), row.working.stall
        notice = self._about_turn(row, what, masked_line(row, row.message))
        lines = [notice.body]
        if stall and stall.until and row.reported is State.ERROR:
            memory.told_stall = stall.until
            lines.append(f"It is {self._stalled(stall.reason, stall.until)}")
        if risks := row.unseen_risks:
            memory.told_risks = risks
            lines.append(f"It {RAN_UNASKED}{self._quoted('; '.join(risks))}")
        self.deliveries.send(lambda: notice._replace(body="\n".join(lines)))

    def _check_stall(self, row: Row) -> None:
        """An agent may wait out a limit and never fail, or say only later when that ends."""
        memory, stall = self._memory(row), row.working.stall
        if not (stall and stall.until) or abs(stall.until - (memory.told_stall or 0)) < LONG_STALL:
            return
        if stall.until >= self._hub.wall_time() + LONG_STALL:
            memory.told_stall = stall.until
            notice = self._notice(row, f"is {self._stalled(stall.reason, stall.until)}", "", "The pad:")
            self.deliveries.send(lambda: notice)

    def _check_risks(self, row: Row) -> None:
        """After a short turn, its user is first given time to see for themselves."""
        memory, risks = self._memory(row), row.unseen_risks
        if not risks:
            memory.told_risks = ()
        is_due = row.reported not in BUSY and now() - row.ended_at >= self._settings().waiting_after
        if risks != memory.told_risks and is_due and row.ended_at != memory.seen_end:
            memory.told_risks = risks
            notice = self._about_turn(row, RAN_UNASKED, "; ".join(risks))
            self.deliveries.send(lambda: notice if row.unseen_risks else None)

    def _stalled(self, reason: str, until: float) -> str:
        """Any other reason is the agent's own text."""
        end = f"until {time_of_day(until, self._hub.wall_time())}"
        return (
            f"at a {USAGE_LIMIT} {end}" if reason == USAGE_LIMIT else f"stalled {end}{self._quoted(reason)}"
        )

    def _check_wait(self, row: Row) -> None:
        told, cause = self._memory(row).told_waits, _cause_of_wait(row)
        if cause is None:
            told.clear()
        elif cause not in told and self._is_due(row):
            told.add(cause)
            self.deliveries.send(lambda: self._about_wait(row) if _cause_of_wait(row) == cause else None)

    def _is_due(self, row: Row) -> bool:
        front, patience = row.front, float(self._settings().waiting_after)
        if front and front.answerable and front.deadline is not None:
            # With no pad open, only a push can bring an answer. With one, nobody may be looking at it.
            is_attended = self._hub.board.attendance.unattended_for(now()) < RELOAD
            patience = min(patience, (front.deadline - front.since) * EARLY) if is_attended else 0
        return now() - (self._memory(row).unheard_since or (front or row).since) >= patience

    def _about_wait(self, row: Row) -> Notice:
        if row.looks_unheard:
            return self._notice(row, "has not been heard from", row.unheard, "The pad:")
        view = self._hub.board.view(row, now())
        if view.offered is None:
            link_words = "Answer at the keyboard. The pad:"
        else:
            left = view.offered.seconds_left
            link_words = "Answer:" if left is None else f"Answer within {left} s:"
        text = view.brief or masked_line(row, row.message)
        subject = {"request": row.front.serial} if row.front else {}
        return self._notice(row, "is waiting for you", text, link_words, **subject)

    def _about_turn(self, row: Row, what: str, text: str) -> Notice:
        subject = {"turn": row.turn.record.id} if row.turn else {}
        return self._notice(row, what, text, "The pad:", **subject)

    def _notice(self, row: Row, what: str, text: str, link_words: str, **subject: object) -> Notice:
        """The link names its subject by numbers alone, which tell a push service nothing and open no door."""
        view, pad = self._hub.board.view(row, now()), self._link()
        link = pad and f"{pad}?{urlencode({'run': self._hub.run_id, 'agent': row.serial} | subject)}"
        body = f"{view.name} {what}{self._quoted(text)}"
        return Notice(f"Cuelight {view.place} {view.accent}", body, link, link_words)

    def _quoted(self, text: str) -> str:
        return f": {masked(text)}" if text and self._settings().include_text else ""


def _cause_of_wait(row: Row) -> object | None:
    """The same for as long as the row waits for the same thing."""
    if not (row.names and (row.state in WAITING or row.looks_unheard)):
        return None
    if row.looks_unheard:
        return row.unheard
    return row.front.serial if row.front else row.since
