"""Evidence, gathered beside Claude Code, that the dialog of one hook is still open.

A hook lives on after a keyboard Yes, so its being there proves nothing. The relay runs this without
site-packages, so it uses only the standard library.
"""

import json
import os
from contextlib import suppress

from hooks.decoding.clock import Clock

DIALOG_LAG = 1.0  # how far apart a hook's start and the status of its dialog can be


class DialogProof:
    """The status file says since when dialogs have been open, but not how many or which.

    So each hook also adds its pid and its start to a mark that its Claude Code's other hooks share. From
    that a hook can tell whether another dialog may have been open together with its own.
    """

    def __init__(self, started: float, mark: str, clock: Clock) -> None:
        folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
        self._status_file = os.path.join(folder, "sessions", f"{os.environ.get('CLAUDE_PID')}.json")
        self._started, self._mark, self._clock = started, mark, clock
        self.latest_stamp = ""  # It names the status that we last read, whatever the clock says.
        with suppress(OSError), open(mark, "a") as file:
            file.write(f"{os.getpid()} {started}\n")

    def take_note(self, waited: float) -> None:
        """The time of our dialog's status must be seen while it is fresh, in case the clock is set later."""
        if waited < 2 * DIALOG_LAG:
            self._status()

    def is_up(self) -> bool:
        """Claude Code has shown a dialog without a break since this hook began."""
        status, since = self._status()
        return status == "waiting" and since <= self._started + DIALOG_LAG

    def is_alone(self) -> bool:
        """The dialog that is up can only be ours."""
        status, since = self._status()
        earlier = [started for pid, started in self._hooks() if pid != os.getpid()]
        has_company = any(started >= since - DIALOG_LAG for started in earlier)
        return (
            status == "waiting"
            and abs(since - self._started) <= DIALOG_LAG
            and self._is_latest()
            and not has_company
        )

    def must_linger(self, waited: float) -> bool:
        """The status can be a moment behind the hook. And a hook that starts beside ours needs the mark."""
        status, since = self._status()
        is_coming = status == "busy" and since <= self._started and self._is_latest()
        return (is_coming and waited < DIALOG_LAG) or (self.is_up() and waited < 2 * DIALOG_LAG)

    def leave(self, decided: bool, may_be_withheld: bool) -> None:
        """With no decision our dialog stays, or opens only now, so no other hook is alone any longer."""
        if self._is_latest() or (not decided and (may_be_withheld or self.is_up())):
            self._remove_mark()

    def _status(self) -> tuple[str, float]:
        with suppress(OSError, ValueError, LookupError, TypeError), open(self._status_file, "rb") as file:
            fields = json.load(file)
            self.latest_stamp = str(fields["statusUpdatedAt"])
            return fields["status"], self._clock.steady_time(fields["statusUpdatedAt"] / 1000)
        return "", 0.0

    def _is_latest(self) -> bool:
        return [pid for pid, _ in self._hooks()[-1:]] == [os.getpid()]

    def _hooks(self) -> list[tuple[int, float]]:
        with suppress(OSError, ValueError), open(self._mark) as file:
            return [(int(pid), float(started)) for pid, started in map(str.split, file)]
        return []

    def _remove_mark(self) -> None:
        with suppress(OSError):
            os.unlink(self._mark)
