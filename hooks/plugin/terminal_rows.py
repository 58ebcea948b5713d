"""Which row each of a terminal's conversations has. There is no I/O here.

The terminal's row shows the conversation that is on its screen. One that works on out of sight gets a row
of its own, and keeps that until it is on screen again, or has finished and another is given a prompt.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from hooks.launch.interface import RowHolder
from hooks.plugin.decoder import NO_CONVERSATION
from hooks.sessions.latest import Latest
from scenes.messages import Answer, End, News, Order, Progress, Receipt, Report, Source, Title, Withdraw, Work
from scenes.model import BUSY, Ending, State

_BLANK = (Report(State.IDLE), Title(""), Work(), Progress(0, 0))


@dataclass
class _Conversation:
    source: Source
    latest: Latest[News] = field(default_factory=Latest)
    row: RowHolder | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self.latest.asks) or self.latest.report.state in BUSY

    def expects(self, order: Order) -> bool:
        if isinstance(order, Answer):
            return order.id in self.latest.asks
        return order.turn == self.latest.report.turn_for(type(order))


class TerminalRows:
    def __init__(
        self,
        open_row: Callable[[], RowHolder],
        close_row: Callable[[RowHolder], None],
        terminal_row: RowHolder | None = None,
    ) -> None:
        self._open_row, self._close_row, self._terminal_row = open_row, close_row, terminal_row
        self._known: dict[str, _Conversation] = {}  # The one that was on screen last comes last.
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
        elif known := self._reported_by(conversation, source):
            if self._front is None:
                self.bring_forward(conversation, source)
            is_result = isinstance(news, Report) and news.state not in BUSY
            known.latest.note(Report(State.IDLE) if is_result else news)  # A result is shown in one row only.
            if known.row:
                known.row.say(news)
            elif known.is_busy:
                self._assign_row(conversation, self._open_row())

    def bring_forward(self, conversation: str, source: Source) -> None:
        if not (known := self._reported_by(conversation, source)):
            return
        before, self._front = self._front, conversation
        self._known[conversation] = self._known.pop(conversation)
        for name, other in self._known.items():
            if name != before and (other is known or not other.is_busy):
                self._vacate_row(other)
        if before == conversation:
            return
        if before is not None:
            self._vacate_row(self._known[before])
        self._assign_row(conversation, self.terminal_row())
        if before is not None and self._known[before].is_busy:
            self._assign_row(before, self._open_row())

    def leave(self, conversation: str, source: Source, to_hooks: bool = False) -> None:
        """With `to_hooks`, it may still be at work, and keeps its light until its hooks give the next."""
        known = self._known.get(conversation)
        if not (known and known.source == source):
            return
        del self._known[conversation]
        self._vacate_row(known)
        if conversation != self._front:
            return
        self._front, row = None, self.terminal_row()
        state = State.WAITING_FOR_APPROVAL if known.latest.asks else known.latest.report.state
        row.say(Report(state if to_hooks else State.IDLE))
        row.uncover(conversation)
        if to_hooks and self._known:  # Its terminal has gone back to the one before.
            last = next(reversed(self._known))
            self.bring_forward(last, self._known[last].source)

    def _reported_by(self, conversation: str, source: Source) -> _Conversation | None:
        """None if another pipe reports it already."""
        known = self._known.setdefault(conversation, _Conversation(source))
        return known if known.source == source else None

    def _assign_row(self, conversation: str, row: RowHolder) -> None:
        known = self._known[conversation]
        known.row = row
        row.cover(conversation)
        told = set(map(type, known.latest))
        # These clear what the row showed before.
        blanks = [each for each in _BLANK if type(each) not in told]
        for news in *blanks, *known.latest:
            row.say(news, partial(self._obey, row))

    def _vacate_row(self, known: _Conversation) -> None:
        row, known.row = known.row, None
        if row is not None and row is self._terminal_row:
            for request_id in known.latest.asks:
                row.say(Withdraw(request_id))
        elif row is not None:
            self._close_row(row)

    def _obey(self, row: RowHolder, order: Order) -> None:
        if isinstance(order, Answer) and order.ending is not Ending.CHOSEN:
            return
        if known := next((each for each in self._known.values() if each.expects(order)), None):
            self._ordered_in[order.receipt] = row
            known.source(order)
        else:
            row.say(Receipt(order.receipt, delivered=False))
