"""Which rows need the user, in what order, and how far Next has got through them."""

from collections import Counter
from collections.abc import Iterable
from enum import IntEnum
from math import inf
from typing import NamedTuple

from scenes.model import BUSY, State
from scenes.rows import Row

ROUND_LAPSES = 600.0  # seconds after the last Next; then it begins again with the most urgent


class Urgency(IntEnum):
    REQUEST = 1
    QUESTION = 2
    FAILURE = 3
    RESULT = 4


class Need(NamedTuple):
    """Needs sort in the order in which Next visits them."""

    urgency: Urgency
    since: float
    row: int  # its serial

    @property
    def name(self) -> str:
        """As the status, a recap and a screen have it."""
        return self.urgency.name.lower()


def need_of(row: Row) -> Need | None:
    if row.waits:
        urgency = Urgency.REQUEST if row.state is State.WAITING_FOR_APPROVAL else Urgency.QUESTION
        return Need(urgency, (row.front or row).since, row.serial)
    if row.reported in BUSY or not row.is_unseen:
        return None
    return Need(Urgency.FAILURE if row.reported is State.ERROR else Urgency.RESULT, row.ended_at, row.serial)


def in_order(rows: Iterable[Row]) -> list[Row]:
    """Only those that need the user."""
    needs = {need: row for row in rows if (need := need_of(row))}
    return [needs[need] for need in sorted(needs)]


class Needs:
    """The need of every row that has one. Each event asks for the most urgent, so that takes no search."""

    def __init__(self) -> None:
        self.by_row: dict[Row, Need] = {}
        self._pages: dict[Urgency, Counter[int]] = {urgency: Counter() for urgency in Urgency}

    def follow(self, row: Row) -> None:
        if before := self.by_row.pop(row, None):
            self._pages[before.urgency][row.page] -= 1
        if row.names and (need := need_of(row)):
            self.by_row[row] = need
            self._pages[need.urgency][row.page] += 1

    def most_urgent(self, but_for_page: int = -1) -> Urgency | None:
        for urgency, pages in self._pages.items():
            if pages.total() > pages[but_for_page]:
                return urgency
        return None


class Round:
    """The taps of Next from the user's own place, through all that needs them, and back.

    A request goes on needing its user after a visit. So a round visits each need once before any again.
    """

    def __init__(self) -> None:
        self.lapses_at = -inf
        self.page, self.selected = 0, 0  # when it began: the page, and the serial of the selected row
        self._visited: set[Need] = set()

    def is_under_way(self, now: float) -> bool:
        return now < self.lapses_at

    def begin(self, page: int, selected: Row | None) -> None:
        self.page, self.selected, self._visited = page, selected.serial if selected else 0, set()

    def visit(self, needs: dict[Row, Need], now: float) -> Row:
        self._visited &= set(needs.values())
        if len(self._visited) == len(needs):
            self._visited = set()
        row = min(needs, key=lambda row: (needs[row] in self._visited, needs[row]))
        self._visited.add(needs[row])
        self.lapses_at = now + ROUND_LAPSES
        return row

    def end(self) -> None:
        self.lapses_at = -inf
