"""Which row each of a terminal's conversations has. There is no I/O here.

The terminal's row shows the conversation that is on its screen. One that works on out of sight gets a row
of its own, and keeps that until it is on screen again, or has finished and another is given a prompt.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from hooks.launch.interface import RowHolder
from hooks.plugin.session import NO_CONVERSATION
from scenes.messages import (
    Answer,
    Ask,
    End,
    News,
    Order,
    Progress,
    Receipt,
    Report,
    Source,
    Title,
    Withdraw,
    Work,
)
from scenes.model import BUSY, Ending, State

_BLANK = (Report(State.IDLE), Title(""), Work(), Progress(0, 0))


@dataclass
class _Seat:
    source: Source
    latest: dict[type, News] = field(default_factory=lambda: {type(each): each for each in _BLANK})
    asks: dict[str, Ask] = field(default_factory=dict)
    row: RowHolder | None = None

    @property
    def report(self) -> Report:
        report = self.latest[Report]
        assert isinstance(report, Report)
        return report

    @property
    def is_busy(self) -> bool:
        return bool(self.asks) or self.report.state in BUSY

    def note(self, news: News) -> None:
        match news:
            case Ask(request):
                self.asks[request.id] = news
            case Withdraw(request_id):
                self.asks.pop(request_id, None)
            case Report(state) if state not in BUSY:  # a result is shown once, in the row that it had then
                self.latest |= {Report: Report(State.IDLE), Progress: Progress(0, 0)}
            case _:
                self.latest[type(news)] = news


class Seating:
    def __init__(
        self,
        open_row: Callable[[], RowHolder],
        close_row: Callable[[RowHolder], None],
        terminal_row: RowHolder | None = None,
    ) -> None:
        self._open_row, self._close_row, self._terminal_row = open_row, close_row, terminal_row
        self._seats: dict[str, _Seat] = {}  # the one that was on screen last comes last
        self._front: str | None = None
        self._ordered_in: dict[int, RowHolder] = {}  # by receipt, which must go back the same way

    def terminal_row(self) -> RowHolder:
        self._terminal_row = self._terminal_row or self._open_row()
        return self._terminal_row

    def say(self, conversation: str, news: News, source: Source) -> None:
        if isinstance(news, Receipt):
            if row := (self._ordered_in.get if news.later else self._ordered_in.pop)(news.receipt, None):
                row.say(news)
        elif conversation == NO_CONVERSATION:
            self.terminal_row().say(news)
        elif isinstance(news, End):
            self.leave(conversation, source)
        elif seat := self._seat(conversation, source):
            if self._front is None:
                self.bring_forward(conversation, source)
            seat.note(news)
            if seat.row:
                seat.row.say(news)
            elif seat.is_busy:
                self._sit(conversation, self._open_row())

    def bring_forward(self, conversation: str, source: Source) -> None:
        if not (seat := self._seat(conversation, source)):
            return
        before, self._front = self._front, conversation
        self._seats[conversation] = self._seats.pop(conversation)
        for name, other in self._seats.items():
            if name != before and (other is seat or not other.is_busy):
                self._rise(other)
        if before == conversation:
            return
        if before is not None:
            self._rise(self._seats[before])
        self._sit(conversation, self.terminal_row())
        if before is not None and self._seats[before].is_busy:
            self._sit(before, self._open_row())

    def leave(self, conversation: str, source: Source, to_hooks: bool = False) -> None:
        """With `to_hooks`, it may still be at work, and keeps its light until its hooks give the next."""
        seat = self._seats.get(conversation)
        if not (seat and seat.source == source):
            return
        del self._seats[conversation]
        self._rise(seat)
        if conversation != self._front:
            return
        self._front, row = None, self.terminal_row()
        state = State.WAITING_FOR_APPROVAL if seat.asks else seat.report.state
        row.say(Report(state if to_hooks else State.IDLE))
        row.uncover(conversation)
        if to_hooks and self._seats:  # its terminal has gone back to the one before
            last = next(reversed(self._seats))
            self.bring_forward(last, self._seats[last].source)

    def _seat(self, conversation: str, source: Source) -> _Seat | None:
        """None if another pipe reports it already."""
        seat = self._seats.setdefault(conversation, _Seat(source))
        return seat if seat.source == source else None

    def _sit(self, conversation: str, row: RowHolder) -> None:
        seat = self._seats[conversation]
        seat.row = row
        row.cover(conversation)
        for news in *seat.latest.values(), *seat.asks.values():
            row.say(news, partial(self._obey, row))

    def _rise(self, seat: _Seat) -> None:
        row, seat.row = seat.row, None
        if row is not None and row is self._terminal_row:
            for request_id in seat.asks:
                row.say(Withdraw(request_id))
        elif row is not None:
            self._close_row(row)

    def _obey(self, row: RowHolder, order: Order) -> None:
        if isinstance(order, Answer) and order.ending is not Ending.CHOSEN:
            return
        for seat in self._seats.values():
            if order.id in seat.asks if isinstance(order, Answer) else order.turn == seat.report.stop:
                self._ordered_in[order.receipt] = row
                seat.source(order)
                return
        row.say(Receipt(order.receipt, delivered=False))
