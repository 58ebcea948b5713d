"""Tells an absent user, once per cause. Each delivery is a process of its own, so none can hold us up."""

import html
import logging
import sys
from dataclasses import dataclass, field
from subprocess import DEVNULL, CalledProcessError
from weakref import WeakKeyDictionary

import anyio
import msgspec
from anyio.abc import TaskGroup

from cuelight import paths
from cuelight.daemon.hub import Hub, start_contained
from cuelight.settings import Notifications
from scenes.model import WAITING, State
from scenes.rows import Row
from surface.clock import now

log = logging.getLogger("cuelight")

PATIENCE = 20.0
MOST_UNDER_WAY = 16
_APPLESCRIPT = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"]


@dataclass
class _Memory:
    state: State = State.IDLE
    turn_since: float | None = None
    told_waits: set[object] = field(default_factory=set)


class Notifier:
    def __init__(self, hub: Hub, settings: Notifications, tasks: TaskGroup) -> None:
        self._hub, self._settings, self._tasks = hub, settings, tasks
        self._memories: WeakKeyDictionary[Row, _Memory] = WeakKeyDictionary()
        self._under_way = 0
        hub.on_row.append(self._follow)

    async def run(self) -> None:
        while True:
            await self._hub.beat()
            for row in self._hub.board.rows:
                self._check_wait(row)

    def _follow(self, row: Row) -> None:
        memory = self._memories.setdefault(row, _Memory())
        before, memory.state = memory.state, row.reported
        if row.reported is State.RUNNING or row.reported in WAITING:
            memory.turn_since = memory.turn_since or now()
            return
        began, memory.turn_since = memory.turn_since, None
        if row.reported is State.ERROR and before is not State.ERROR:
            self._tell(row, "has failed", row.message)
        elif row.reported is State.SUCCESS and began and now() - began >= self._settings.long_turn:
            self._tell(row, "has finished", row.message)

    def _check_wait(self, row: Row) -> None:
        told = self._memories.setdefault(row, _Memory()).told_waits
        if row.state not in WAITING:
            told.clear()
            return
        front = row.front
        cause, since = (front.serial, front.since) if front else (row.since, row.since)
        if cause not in told and now() - since >= self._settings.waiting_after:
            told.add(cause)
            self._tell(row, "is waiting for you", front.request.summary if front else row.message)

    def _tell(self, row: Row, what: str, text: str) -> None:
        view = self._hub.board.view(row, now())
        title = f"Cuelight {view.place} {view.accent}"
        body = f"{view.name} {what}" + (f": {text}" if text and self._settings.include_text else "")
        if self._settings.desktop:
            start_contained(self._tasks, self._deliver, "The desktop", _desktop_command(title, body), None)
        for position, url in enumerate(self._settings.urls, 1):
            # On standard input, because a URL holds a secret and arguments are public.
            command, order = [*paths.PYTHON, "cuelight.daemon.push"], msgspec.json.encode([url, title, body])
            start_contained(
                self._tasks, self._deliver, f"notifications.urls entry {position}", command, order
            )

    async def _deliver(self, where: str, command: list[str], order: bytes | None) -> None:
        if self._under_way >= MOST_UNDER_WAY:
            log.warning("%s missed a notification: too many are under way", where)
            return
        self._under_way += 1
        try:
            with anyio.fail_after(PATIENCE):
                await anyio.run_process(command, input=order, stdin=None if order else DEVNULL)
        except CalledProcessError as error:
            log.warning("%s missed a notification: %s", where, error.stderr.decode(errors="replace").strip())
        except OSError as error:
            log.warning("%s missed a notification: %s", where, str(error) or "no answer")
        finally:
            self._under_way -= 1


def _desktop_command(title: str, body: str) -> list[str]:
    if sys.platform == "darwin":
        return ["osascript", *(word for line in _APPLESCRIPT for word in ("-e", line)), title, body]
    # notify-send reads backslash escapes, and the server reads markup.
    return ["notify-send", "--app-name=Cuelight", "--", title, html.escape(body, False).replace("\\", "\\\\")]
