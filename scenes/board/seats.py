"""Which row a newcomer gets. A command or a folder that comes back finds the row that it had."""

from collections.abc import Iterable, Iterator
from math import inf

from scenes.model import MAX_AGENTS, ROWS_PER_PAGE, UNKNOWN_TASK, PastSeat, Seat, State
from scenes.rows import Row, Rows

RECENT = 3 * 86400.0  # seconds for which newcomers keep clear of a row that somebody has had


class Seats:
    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._past: dict[tuple[Seat, int], PastSeat] = {}  # The latest comes last.

    def __iter__(self) -> Iterator[PastSeat]:
        return iter(self._past.values())

    def remember(self, seats: Iterable[PastSeat]) -> None:
        for each in seats:
            self._past.pop((each.seat, each.index), None)
            self._past[each.seat, each.index] = each
        while len(self._past) > MAX_AGENTS:
            del self._past[next(iter(self._past))]

    def left_by(self, seat: Seat) -> Row | None:
        """The row that is still up from the last run of this very command."""
        rows = (row for row in self._rows if row.left_at is not None and _is_run_again(row, seat))
        return max(rows, key=lambda row: row.left_at or 0.0, default=None)

    def choose(self, preferred: int | None, seat: Seat | None, time: float) -> int | None:
        """A reserved row is given away only when no other is left. `time` is that of the day."""
        own: dict[int, tuple[int, int]] = {}  # how like this seat each row's was, and then how late
        wanted_at: dict[int, float] = {}
        for order, past in enumerate(self):
            if seat and (likeness := _likeness(past.seat, seat)):
                own[past.index] = min(own.get(past.index, (0, 0)), (-likeness, -order))
            if past.index < ROWS_PER_PAGE and past.time > time - RECENT:
                wanted_at[past.index] = order

        def rank(index: int) -> tuple[object, ...]:
            first = index in self._rows.reserved, index != preferred, own.get(index, (0, 0))
            return *first, index >= ROWS_PER_PAGE, wanted_at.get(index, -inf)

        return min(self._rows.free_indexes(), key=rank, default=None)


def _likeness(past: Seat, seat: Seat) -> int:
    """Each part counts only if all those before it are the same."""
    same = (
        (past.host, past.folder) == (seat.host, seat.folder),
        (past.kind, past.program) == (seat.kind, seat.program),
        past.label == seat.label,
        past.task == seat.task,
    )
    return (*same, False).index(False)


def _is_run_again(row: Row, seat: Seat) -> bool:
    """After a restart the arguments are not known, and an answer to some other prompt must stay up."""
    if row.seat and row.seat.task == UNKNOWN_TASK:
        return bool(seat.task) and row.reported is State.ERROR and _likeness(row.seat, seat) == 3
    return row.seat == seat
