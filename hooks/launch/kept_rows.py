"""Rows that come and go while an agent runs, each kept by a task of its own."""

import anyio
from anyio.abc import TaskGroup

from hooks.launch.interface import RowHolder
from scenes.messages import End


class KeptRows:
    def __init__(self, tasks: TaskGroup) -> None:
        self._tasks = tasks
        self._scopes: dict[RowHolder, anyio.CancelScope] = {}

    @property
    def rows(self) -> list[RowHolder]:
        return list(self._scopes)

    def open(self, row: RowHolder) -> RowHolder:
        self._scopes[row] = anyio.CancelScope()
        self._tasks.start_soon(_keep, row, self._scopes[row])
        return row

    def close(self, row: RowHolder, end: End) -> None:
        scope = self._scopes.pop(row)
        if row.is_connected:
            self._tasks.start_soon(_end, row, end, scope)
        else:
            scope.cancel()


async def _keep(row: RowHolder, scope: anyio.CancelScope) -> None:
    with scope:
        await row.keep()


async def _end(row: RowHolder, end: End, scope: anyio.CancelScope) -> None:
    await row.end(end)
    scope.cancel()
