"""Which row each of a terminal's conversations has. There is no I/O here.

The terminal's row shows the conversation that is on its screen. One that works on out of sight gets a row
of its own, and keeps that until it is on screen again, or has finished and another is given a prompt.

One that has never been on this screen may be on another, as each of a server's is. Its row only stands in
for that of a terminal, so the daemon leaves it out while an attached terminal reports the same one.
"""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from hooks.launch.interface import RowHolder
from hooks.plugin.decoder import NO_CONVERSATION
from hooks.sessions.latest import Latest
from scenes import messages
from scenes.messages import LOST, Answer, End, News, Order, Receipt, Report, Source, Stop, TurnNews, Withdraw
from scenes.model import BUSY, Ending, State

MOST_FINISHED = 4  # rows out of sight, since a server never learns that a conversation has been left
MOST_MISSED = 256
_BLANK = (
    *(Report(State.IDLE), messages.Title(""), messages.Work(), messages.Progress(0, 0)),
    *(messages.Stalled(), messages.Mode(), messages.Quota()),
)


@dataclass
class _Conversation:
    source: Source
    latest: Latest[News] = field(default_factory=Latest)
    row: RowHolder | None = None
    result: str | None = None  # the name of its latest
    earlier_result: str | None = None  # That was not for the row that it has now.
    # A terminal turns to a new conversation a moment after its turn has begun.
    missed: deque[TurnNews] = field(default_factory=lambda: deque(maxlen=MOST_MISSED))

    def note(self, news: News) -> News:
        """Returns what its row is to hear. A result comes again with each offer, but is for one row only."""
        if isinstance(news, Report) and news.state not in BUSY:
            self.latest.note(offers := Report(State.IDLE, retry=news.retry, cue=news.cue))
            self.missed.clear()
            self.result = news.turn
            return offers if news.turn and news.turn == self.earlier_result else news
        self.latest.note(news)
        return news

    @property
    def is_busy(self) -> bool:
        return self.latest.is_busy

    def expects(self, order: Order, is_in_sight: bool) -> bool:
        if isinstance(order, Answer):
            return order.id in self.latest.asks
        return order.turn == self.latest.report.turn_for(type(order)) and (is_in_sight or type(order) is Stop)


class TerminalRows:
    def __init__(
        self,
        open_row: Callable[[str, bool], RowHolder],
        close_row: Callable[[RowHolder, End], None],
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

    def take_up(self, front: str, shown: Iterable[str]) -> None:
        """Goes on from where the last holder of these rows was killed."""
        self._shown.update(shown)
        if front:
            self.show(front)

    def was_shown(self, conversation: str) -> bool:
        return conversation in self._shown

    def say(self, conversation: str, news: News, source: Source) -> None:
        if isinstance(news, Receipt):
            if row := (self._ordered_in.get if news.later else self._ordered_in.pop)(news.receipt, None):
                row.say(news)
        elif conversation == NO_CONVERSATION:
            self.terminal_row().say(news)
        elif isinstance(news, End):
            if self._forget(conversation, source, news):
                self.terminal_row().say(Report(State.IDLE))
        elif (known := self._known.setdefault(conversation, _Conversation(source))).source == source:
            news = known.note(news)
            if conversation == self.front:
                known.row = self.terminal_row()
                if isinstance(news, Report):
                    self.report = news
            if known.row:
                known.row.say(self._as_shown(conversation, news))
            else:
                if isinstance(news, TurnNews) and known.is_busy:
                    known.missed.append(news)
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
        if not conversation and before in self._known and self._known[before].is_busy:
            row.cover(row.id)  # Its turn goes with it, and must not end when this row is cleared.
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

    def lose(self, conversation: str, source: Source, to_hooks: bool) -> None:
        """Its pipe has closed. It keeps its light, until its hooks give the next or we know how it ended."""
        result = Report(State.ERROR, self.report.message, turn=self.report.turn)
        has_failed = self.report.state is State.ERROR
        if known := self._forget(conversation, source, LOST):
            state = State.WAITING_FOR_APPROVAL if known.latest.asks else known.latest.report.state
            self.terminal_row().say(result if has_failed else Report(state))
            # Its terminal has gone back to the one before, unless it has died in mid-turn.
            if to_hooks and self._known and not known.is_busy:
                self.bring_forward(next(reversed(self._known)))

    def _forget(self, conversation: str, source: Source, end: End) -> _Conversation | None:
        """Returns it if it was in the terminal's row."""
        known = self._known.get(conversation)
        if not (known and known.source == source):
            return None
        del self._known[conversation]
        self._vacate_row(known, end)
        if conversation != self.front:
            return None
        self.front, self.report = NO_CONVERSATION, Report(State.IDLE)
        self.terminal_row().uncover(conversation)
        return known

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
            known.row, known.earlier_result, latest = row, known.result, [*known.latest, *known.missed]
            known.missed.clear()
            if conversation == self.front or conversation not in self._shown:
                self._known[conversation] = self._known.pop(conversation)
        if conversation:
            row.cover(conversation)
        told = set(map(type, latest))
        # These clear what the row showed before.
        blanks = [each for each in _BLANK if type(each) not in told]
        for news in *blanks, *latest:
            row.say(self._as_shown(conversation, news), partial(self._obey, row))

    def _as_shown(self, conversation: str, news: News) -> News:
        """Nothing may start a turn in a conversation that is out of sight."""
        is_hidden = conversation != self.front
        return replace(news, retry=None, cue=None) if is_hidden and isinstance(news, Report) else news

    def _vacate_row(self, known: _Conversation, end: End | None = None) -> None:
        row, known.row = known.row, None
        if row is not None and row is self._terminal_row:
            for request_id in known.latest.asks:
                row.say(Withdraw(request_id))
        elif row is not None:
            self._close_row(row, end or End())

    def _obey(self, row: RowHolder, order: Order) -> None:
        if isinstance(order, Answer) and order.ending is not Ending.CHOSEN:
            return
        expecting = (each for name, each in self._known.items() if each.expects(order, name == self.front))
        if known := next(expecting, None):
            self._ordered_in[order.receipt] = row
            known.source(order)
        else:
            row.say(Receipt(order.receipt, delivered=False))
