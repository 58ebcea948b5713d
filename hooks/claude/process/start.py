"""The dialogs with which Claude Code can start: folder trust, an API key, a warning, the list to resume from.

No hook runs and no status is written until they are over. Otherwise that takes a moment of steady work. So
a Claude Code that has no status yet, and has come to rest, is waiting for its user.
"""

from collections import deque
from contextlib import suppress

import psutil

from hooks.claude.process.files import Home

LOOKS = 5  # They span a second.
AT_REST = 0.05  # the seconds of processor time that it may use in that span


class Start:
    def __init__(self, files: Home, started_pid: int) -> None:
        self._files, self._started_pid = files, started_pid
        self._used: deque[float] = deque(maxlen=LOOKS)
        self._is_at_a_dialog = False

    def is_at_a_dialog(self) -> bool:
        """Call this at each poll for as long as there is no status. One dialog may lead to another."""
        if not self._is_at_a_dialog and (used := self._processor_time()) is not None:
            self._used.append(used)
            self._is_at_a_dialog = len(self._used) == LOOKS and max(self._used) - min(self._used) < AT_REST
        return self._is_at_a_dialog

    def _processor_time(self) -> float | None:
        """None unless Claude Code has begun here. A wrapper may run it where we would never see a status."""
        with suppress(psutil.Error):
            if started := self._files.system.process(self._started_pid):
                processes = [started, *started.children(recursive=True)]
                if any(self._files.has_begun(each.pid) for each in processes):
                    return sum(sum(each.cpu_times()[:4]) for each in processes)
        return None
