"""When each row next needs attention. Every event asks for the earliest, so that is remembered."""

from math import inf

from scenes.rows import Row


class Deadlines:
    def __init__(self) -> None:
        self._by_row: dict[Row, float] = {}
        self._earliest: float | None = inf  # None when it must be worked out again

    def set(self, row: Row, due: float) -> None:
        """A deadline of `inf` is none at all."""
        before = self._by_row.get(row, inf)
        if due == inf:
            self._by_row.pop(row, None)
        else:
            self._by_row[row] = due
        if self._earliest is not None and due <= self._earliest:
            self._earliest = due
        elif before == self._earliest:
            self._earliest = None

    def earliest(self) -> float:
        if self._earliest is None:
            self._earliest = min(self._by_row.values(), default=inf)
        return self._earliest

    def due(self, now: float) -> list[Row]:
        return [row for row, due in self._by_row.items() if due <= now]
