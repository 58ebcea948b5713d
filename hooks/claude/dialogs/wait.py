"""Keeps Claude Code's request on offer through a stalled, crashed or restarted daemon.

The relay hands over to this for a PermissionRequest. Waiting costs the agent nothing while its dialog is
up, so for that long, and no longer, the relay outlasts the daemon. Only the standard library is at hand.
"""

import json
import os
import signal
import sys
import time
from contextlib import suppress
from math import inf
from typing import Protocol

from hooks.claude.dialogs.proof import DialogProof
from hooks.decoding.clock import Clock

POLL = 0.25
# Counting polls, not time, means that a sleep or our own stall is not held against the daemon.
POLLS_FOR_FIRST_SIGN, POLLS_FOR_HEARTBEAT = 4, 12


_clock = Clock()


class Relay(Protocol):
    """The one of `relay.py`, which runs as a script and so cannot be imported from here."""

    payload: bytes
    address: str | bytes
    socket_file: os.stat_result
    started: float
    limit: str
    launched: str
    decided: bool

    def call(self, waited: str = "", evidence: str = "") -> None: ...

    def hear(self, timeout: float) -> bool: ...


def wait_while_dialog_is_open(relay: Relay, is_connected: bool) -> bool:
    """Returns False at once if the event can have no dialog, and else True when the hook is to end."""
    env = os.environ
    has_terminal = (
        env.get("CLAUDE_CODE_ENTRYPOINT") == "cli" or env.get("CLAUDE_CODE_SESSION_ATTENDED") == "1"
    )
    if not (has_terminal and env.get("CLAUDE_PID", "").isdecimal()):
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
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # Claude Code sends this on No and on Esc.
    proof = DialogProof(relay.started, mark, _clock)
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
