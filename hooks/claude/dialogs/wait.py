"""Keeps Claude Code's request on offer through a stalled, crashed or restarted daemon.

The relay hands over to this for a PermissionRequest. Waiting costs the agent nothing while its dialog is
up, so for that long, and no longer, the relay outlasts the daemon. Only the standard library is at hand,
and each import is held in memory for as long as the request waits.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import json
import os
import sys
import time
from contextlib import suppress
from math import inf

from hooks.decoding.clock import Clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hooks.relaying import Relay

DIALOG_LAG = 1.0  # how far apart a hook's start and the status of its dialog can be
POLL = 0.25
# Counting polls, not time, means that a sleep or our own stall is not held against the daemon.
POLLS_FOR_FIRST_SIGN, POLLS_FOR_HEARTBEAT = 4, 12


_clock = Clock()


class DialogProof:
    """Evidence that one hook's dialog is still open. A hook lives on after a keyboard Yes, so it is none.

    The status file says since when dialogs have been open, but not how many or which. So each hook also adds
    its pid and its start to a mark that its Claude Code's other hooks share. From that a hook can tell
    whether another dialog may have been open together with its own.
    """

    def __init__(self, started: float, mark: str) -> None:
        folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
        self._status_file = os.path.join(folder, "sessions", f"{os.environ.get('CLAUDE_PID')}.json")
        self._started, self._mark = started, mark
        self.latest_stamp = ""  # It names the status that we last read, whatever the clock says.
        self._held: int | None = None  # We keep the mark open, so that we can put it back after a cleaner.
        self._add_to_mark(f"{os.getpid()} {started}\n".encode())

    def take_note(self, waited: float) -> None:
        """The time of our dialog's status must be seen while it is fresh, in case the clock is set later."""
        if waited < 2 * DIALOG_LAG:
            self._status()
        self._keep_mark()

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
        is_coming = _has_terminal() and status == "busy" and since <= self._started and self._is_latest()
        return (is_coming and waited < DIALOG_LAG) or (self.is_up() and waited < 2 * DIALOG_LAG)

    def leave(self, decided: bool, may_be_withheld: bool) -> None:
        """With no decision our dialog stays, or opens only now, so no other hook is alone any longer."""
        if self._is_latest() or (not decided and (may_be_withheld or self.is_up())):
            self._remove_mark()

    def _status(self) -> tuple[str, float]:
        with suppress(OSError, ValueError, LookupError, TypeError), open(self._status_file, "rb") as file:
            fields = json.load(file)
            self.latest_stamp = str(fields["statusUpdatedAt"])
            return fields["status"], _clock.steady_time(fields["statusUpdatedAt"] / 1000)
        return "", 0.0

    def _is_latest(self) -> bool:
        return [pid for pid, _ in self._hooks()[-1:]] == [os.getpid()]

    def _add_to_mark(self, lines: bytes, flags: int = 0) -> None:
        with suppress(OSError):
            os.mkdir(os.path.dirname(self._mark), 0o700)
        with suppress(OSError):
            self._held = os.open(self._mark, os.O_RDWR | os.O_APPEND | os.O_CREAT | flags, 0o600)
            os.write(self._held, lines)

    def _keep_mark(self) -> None:
        """A hook that removes the mark empties it first, and so we can tell that from a cleaner's work."""
        if (held := self._held) is None:
            return
        with suppress(OSError):
            if os.path.exists(self._mark):
                self._held = os.open(self._mark, os.O_RDWR)
            elif lines := os.pread(held, 1 << 16, 0):
                self._add_to_mark(lines, os.O_EXCL)
        if self._held != held:
            os.close(held)

    def _hooks(self) -> list[tuple[int, float]]:
        self._keep_mark()
        with suppress(OSError, ValueError), open(self._mark) as file:
            return [(int(pid), float(started)) for pid, started in map(str.split, file)]
        return []

    def _remove_mark(self) -> None:
        with suppress(OSError):
            if self._held is not None:
                os.ftruncate(self._held, 0)
            os.unlink(self._mark)


def wait_while_dialog_is_open(relay: Relay, is_connected: bool) -> bool:
    """Returns False at once if the event can have no dialog, and else True when the hook is to end."""
    env = os.environ
    if not env.get("CLAUDE_PID", "").isdecimal():
        return False
    try:
        event = json.loads(relay.payload.decode(errors="replace"))
    except (ValueError, RecursionError):  # It may have a dialog, and other hooks must know that.
        event = {"hook_event_name": "PermissionRequest", "agent_id": "unknown"}
    if event["hook_event_name"] != "PermissionRequest":
        return False
    claude = int(env["CLAUDE_PID"])
    # Installed hooks and a launcher's both run for each dialog, so each kind has a mark of its own.
    mark = f"{os.fsdecode(relay.address)}.{claude}.{'launched' if relay.launched else 'installed'}"
    _signal.signal(_signal.SIGTERM, lambda *_: sys.exit())  # Claude Code sends this on No and on Esc.
    proof = DialogProof(relay.started, mark)
    try:
        while not (is_connected and _is_settled(relay, proof, claude)) and _call_again(relay, proof, claude):
            is_connected = True
    finally:
        proof.leave(relay.decided, may_be_withheld=event.get("agent_id") is not None)
    return True


def _is_settled(relay: Relay, proof: DialogProof, claude: int) -> bool:
    """Listens until the hook may end, or until the connection is lost, which gives False."""
    polls_left = POLLS_FOR_FIRST_SIGN
    while True:
        proof.take_note(_clock.now() - relay.started)
        try:
            if relay.hear(POLL):
                return True
            polls_left = POLLS_FOR_HEARTBEAT
        except TimeoutError:
            polls_left -= 1
        except OSError:
            return relay.decided
        if polls_left <= 0:
            if not (_is_running(claude) and proof.is_up()):
                return True
            if _socket_is_new(relay):  # A tunnel can die without closing.
                return False


def _call_again(relay: Relay, proof: DialogProof, claude: int) -> bool:
    """Waits for a daemon, but gives up as soon as the dialog may have been answered."""
    limit = float(relay.limit or inf)
    while _is_running(claude) and (waited := _clock.now() - relay.started) < limit:
        if not (proof.is_alone() or proof.must_linger(waited)):
            break
        time.sleep(POLL)  # This comes first, since a forwarded socket accepts even when there is no daemon.
        if proof.is_alone():
            with suppress(OSError):
                relay.call(str(int(waited)), proof.latest_stamp)
                return True
    return False


def _has_terminal() -> bool:
    """Any other run may be a script's, which must not wait even a moment for a dialog that never comes.

    A terminal that a headless run has opened inherits its entrypoint.
    """
    entrypoint = os.environ.get("CLAUDE_CODE_ENTRYPOINT")
    is_attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1"
    return entrypoint == "cli" or (entrypoint == "sdk-cli" and is_attended)


def _is_running(pid: int) -> bool:
    """A killed Claude Code leaves its hook running, and its status file as it was."""
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


def _socket_is_new(relay: Relay) -> bool:
    try:
        return os.stat(relay.address).st_mtime_ns != relay.socket_file.st_mtime_ns
    except OSError:
        return True
