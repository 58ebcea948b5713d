"""Carries Claude Code's permission mode into each conversation, since the mode belongs to the process."""

from contextlib import suppress

import psutil

from hooks.claude import modes
from hooks.claude.session import ClaudeSession
from hooks.payload import Payload
from scenes.model import MAX_AGENTS


class ChosenModes:
    def __init__(self) -> None:
        self._modes: dict[psutil.Process, str] = {}

    def hand_to(self, session: ClaudeSession, process: psutil.Process, payload: Payload) -> None:
        if payload.hook_event_name != "SessionStart":
            return
        if process in self._modes:
            session.chosen_mode = self._modes[process]
        elif payload.source == "startup":  # any later, the user may have left that mode unseen
            with suppress(psutil.Error):
                session.chosen_mode = modes.at_start(process.cmdline())

    def take_from(self, session: ClaudeSession, process: psutil.Process) -> None:
        self._modes.pop(process, None)
        self._modes[process] = session.chosen_mode
        if len(self._modes) > MAX_AGENTS:
            del self._modes[next(iter(self._modes))]  # the one that has been quiet for longest
