"""Evidence, gathered beside Claude Code, that the dialog of one hook is still open.

A hook lives on after a keyboard Yes, so its being there proves nothing. The relay runs this without
site-packages, so it uses only the standard library.
"""

import json
import os
from contextlib import suppress

DIALOG_LAG = 1.0  # how far apart a hook's start and the status of its dialog can be


def opened_with(hook_started: float, waiting_since: float) -> bool:
    return abs(waiting_since - hook_started) <= DIALOG_LAG


class DialogProof:
    """The status file says since when dialogs have been open, but not how many or which.

    So each hook also writes its pid to a mark that its Claude Code's other hooks share. A hook that finds
    its own pid there knows that no other dialog has joined its own.
    """

    def __init__(self, started: float, mark: str) -> None:
        folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
        self._status_file = os.path.join(folder, "sessions", f"{os.environ.get('CLAUDE_PID')}.json")
        self._started, self._mark = started, mark
        self._remove_mark()
        with suppress(OSError), open(mark, "x") as file:
            file.write(str(os.getpid()))

    def is_up(self) -> bool:
        """Claude Code has shown a dialog without a break since this hook began."""
        status, since = self._status()
        return status == "waiting" and since <= self._started + DIALOG_LAG

    def is_alone(self) -> bool:
        """The dialog that is up can only be ours."""
        status, since = self._status()
        return status == "waiting" and opened_with(self._started, since) and self._has_mark()

    def is_coming(self, waited: float) -> bool:
        """The status can be a moment behind the hook."""
        status, since = self._status()
        return waited < DIALOG_LAG and status == "busy" and since <= self._started and self._has_mark()

    def leave(self, decided: bool, may_be_withheld: bool) -> None:
        """With no decision our dialog stays, or opens only now, so no other hook is alone any longer."""
        if self._has_mark() or (not decided and (may_be_withheld or self.is_up())):
            self._remove_mark()

    def _status(self) -> tuple[str, float]:
        with suppress(OSError, ValueError, LookupError, TypeError), open(self._status_file, "rb") as file:
            fields = json.load(file)
            return fields["status"], fields["statusUpdatedAt"] / 1000
        return "", 0.0

    def _has_mark(self) -> bool:
        with suppress(OSError), open(self._mark, "rb") as file:
            return file.read(32) == b"%d" % os.getpid()
        return False

    def _remove_mark(self) -> None:
        with suppress(OSError):
            os.unlink(self._mark)
