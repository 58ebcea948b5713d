"""Which row each of a terminal's conversations has. There is no I/O here.

The terminal's row shows the conversation that is on its screen. One that works on out of sight gets a row
of its own, and keeps that until it is on screen again, or has finished and another is given a prompt.

One that has never been on this screen may be on another, as each of a server's is. Its row only stands in
for that of a terminal, so the daemon leaves it out while an attached terminal reports the same one.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from hooks.launch.interface import RowHolder
from hooks.plugin.decoder import NO_CONVERSATION
from hooks.sessions.latest import Latest
from scenes.messages import Answer, End, News, Order, Progress, Receipt, Report, Source, Title, Withdraw, Work
from scenes.model import BUSY, Ending, State

MOST_FINISHED = 4  # rows out of sight, since a server never learns that a conversation has been left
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
        open_row: Callable[[str, bool], RowHolder],
        close_row: Callable[[RowHolder], None],
        terminal_row: RowHolder | None = None,
    ) -> None:
        """`open_row` is told which conversation the row is for, if any, and whether it only stands in."""
        self.front = NO_CONVERSATION
        self.report = Report(State.IDLE)  # the latest in the terminal's row
        self._open_row, self._close_row, self._terminal_row = open_row, close_row, terminal_row
        self._known: dict[str, _Conversation] = {}  # The latest to be on screen, or to stand in, comes last.
        self._shown: set[str] = set()  # all that have been on screen
        self._ordered_in: dict[int, RowHolder] = {}  # by receipt, which must go back the same way

    def terminal_row(self) -> RowHolder:
        self._terminal_row = self._terminal_row or self._open_row(NO_CONVERSATION, False)
        return self._terminal_row

    def rows(self) -> dict[str, RowHolder]:
        """By conversation. The terminal's own is under none."""
        rows = {name: each.row for name, each in self._known.items() if name != self.front}
        return {name: row for name, row in (rows | {NO_CONVERSATION: self._terminal_row}).items() if row}

    def take_up(self, front: str, result: Report | None, shown: Iterable[str]) -> None:
        """Goes on from where the last holder of these rows was killed."""
        self._shown.update(shown)
        if front:
            self.show(front)
        if result:
            self.report = result
            self.terminal_row().say(result)

    def was_shown(self, conversation: str) -> bool:
        return conversation in self._shown

    def say(self, conversation: str, news: News, source: Source) -> None:
        if isinstance(news, Receipt):
            if row := (self._ordered_in.get if news.later else self._ordered_in.pop)(news.receipt, None):
                row.say(news)
        elif conversation == NO_CONVERSATION:
            self.terminal_row().say(news)
        elif isinstance(news, End):
            self.leave(conversation, source)
        elif (known := self._known.setdefault(conversation, _Conversation(source))).source == source:
            is_result = isinstance(news, Report) and news.state not in BUSY
            known.latest.note(Report(State.IDLE) if is_result else news)  # A result is shown in one row only.
            if conversation == self.front:
                known.row = self.terminal_row()
                if isinstance(news, Report):
                    self.report = news
            if known.row:
                known.row.say(news)
            else:
                self._open_if_busy(conversation)

    def bring_forward(self, conversation: str) -> None:
        """It has been given a prompt, which ends the rows of those that have finished."""
        for name, other in self._known.items():
            if name != self.front and not other.is_busy:
                self._vacate_row(other)
        self.show(conversation)

    def show(self, conversation: str) -> None:
        """It is on screen, though we may not have heard of it yet."""
        row, before = self.terminal_row(), self.front
        row.note_first_word()
        if before == conversation:
            return
        self.front, self.report = conversation, Report(State.IDLE)
        self._shown.add(conversation)
        for name in self._known.keys() & {before, conversation}:
            self._vacate_row(self._known[name])
        self._assign_row(conversation, row)
        if before in self._known:
            self._open_if_busy(before)

    def give_way(self, conversation: str) -> None:
        """A terminal has reported it meanwhile, so a result has been shown there."""
        if known := self._known.get(conversation):
            self._vacate_row(known)
            self._open_if_busy(conversation)

    def leave(self, conversation: str, source: Source, to_hooks: bool = False) -> None:
        """With `to_hooks`, it may still be at work, and keeps its light until its hooks give the next."""
        known = self._known.get(conversation)
        if not (known and known.source == source):
            return
        del self._known[conversation]
        self._vacate_row(known)
        if conversation != self.front:
            return
        self.front, self.report, row = NO_CONVERSATION, Report(State.IDLE), self.terminal_row()
        state = State.WAITING_FOR_APPROVAL if known.latest.asks else known.latest.report.state
        row.say(Report(state if to_hooks else State.IDLE))
        row.uncover(conversation)
        if to_hooks and self._known:  # Its terminal has gone back to the one before.
            self.bring_forward(next(reversed(self._known)))

    def _open_if_busy(self, conversation: str) -> None:
        stands_in = conversation not in self._shown
        is_the_servers = stands_in and self._terminal_row and self._terminal_row.is_attached
        if is_the_servers or not self._known[conversation].is_busy:
            return
        others = [each for name, each in self._known.items() if name != self.front and each.row]
        for finished in [each for each in others if not each.is_busy][:-MOST_FINISHED]:
            self._vacate_row(finished)
        self._assign_row(conversation, self._open_row(conversation, stands_in))

    def _assign_row(self, conversation: str, row: RowHolder) -> None:
        latest = []
        if known := self._known.get(conversation):
            known.row, latest = row, list(known.latest)
            if conversation == self.front or conversation not in self._shown:
                self._known[conversation] = self._known.pop(conversation)
        if conversation:
            row.cover(conversation)
        told = set(map(type, latest))
        # These clear what the row showed before.
        blanks = [each for each in _BLANK if type(each) not in told]
        for news in *blanks, *latest:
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
