"""What the parts of the board share: the rows, the time, and what the present event has changed."""

from scenes import events, messages, views
from scenes.board.reports import Reports
from scenes.names import names_for
from scenes.needs import Needs
from scenes.rows import Row, Rows
from scenes.rules import Rules
from scenes.turns.record import Turn
from scenes.views import Who


class Ledger:
    def __init__(self, rules: Rules, now: float) -> None:
        self.rules, self.now = rules, now
        self.rows = Rows()
        self.reports = Reports(self.new_serial, self._record)
        self.needs = Needs()
        self.effects: list[events.Effect] = []
        self.touched: set[Row] = set()  # Their deadlines, needs and lights are to be worked out again.
        self.changed: set[Row] = set()  # They may read differently.
        self.names_are_stale = False
        self._last_serial = 0

    def new_serial(self) -> int:
        self._last_serial += 1
        return self._last_serial

    def who(self, row: Row) -> Who:
        self.rename()
        return views.who(row)

    def rename(self) -> None:
        """One row's coming or going can change what the others are called."""
        if self.names_are_stale:
            self.names_are_stale = False
            for row, name in names_for(self.rows).items():
                if row.shown_name != name:
                    row.shown_name = name
                    self.changed.add(row)

    def _record(self, row: Row, turn: Turn) -> None:
        self.rename()
        self.effects.append(events.Recorded(row, turn.record))

    def report(self, row: Row, report: messages.Report, source: messages.Source | None) -> None:
        self.reports.hear(row, report, self.now)
        row.offers.hear(report, source)

    def mark(self, row: Row, seen: bool) -> None:
        if seen and row.is_unseen:
            row.seen_at = self.now
        self.reports.mark(row, seen)
        self.touched.add(row)
