"""What Gemini's process shows that its hooks do not.

While it works it redraws a timer at least once a second, even for a screen reader, and at a dialog it draws
nothing. Linux counts the bytes that a process writes, so we can tell which without seeing any of them.
"""

import re
from itertools import pairwise

from hooks.agent_process import AgentProcess
from hooks.gemini.adapter import ADAPTER
from hooks.launch.command_line import has_option

STILL_AFTER = 2.5  # seconds with nothing drawn
MOVING_AFTER = 1.2  # seconds of drawing at every look, which is more than a key or two causes
SMALLEST_DRAWING = 200  # bytes; its threads also wake each other by writing a few

_USERS_COMMAND = re.compile(r"\{\n(.*)\n\}\n__code=\$\?; pwd > ", re.DOTALL)
_BEFORE_A_PROMPT = ("-i", "--prompt-interactive", "-y", "--yolo", "--")


class Drawing:
    """Both of its facts stay false where we cannot tell."""

    def __init__(self) -> None:
        self.is_still = self.has_resumed = False
        self._written: int | None = None
        self._drawn_at = 0.0
        self._paused_at: float | None = None

    def look(self, agent: AgentProcess) -> None:
        written = agent.system.written_by(agent.process.pid) if agent.process else None
        before, self._written, now = self._written, written, agent.system.now()
        if before is None or written is None:
            self.begin(now)
        elif written - before >= SMALLEST_DRAWING:
            self._drawn_at, self.is_still = now, False
            self.has_resumed = self._paused_at is not None and now >= self._paused_at + MOVING_AFTER
        else:
            self._paused_at, self.has_resumed = now, False
            self.is_still = self.is_still or (now >= self._drawn_at + STILL_AFTER and _has_screen(agent))

    def begin(self, now: float) -> None:
        """A hook shows that it was at work until now."""
        self._drawn_at, self._paused_at, self.is_still, self.has_resumed = now, None, False, False


def _has_screen(agent: AgentProcess) -> bool:
    is_in_ci = "true" in (agent.variable("CI"), agent.variable("GITHUB_ACTIONS"))
    return not (is_in_ci or has_option(agent.arguments(), *ADAPTER.headless_words))


def users_command(script: str) -> str:
    """What was typed after a `!`, if this is the shell that runs it."""
    found = _USERS_COMMAND.search(script)
    return found[1] if found else ""


def has_first_prompt(arguments: list[str]) -> bool:
    """A slash command is none, and nor is the path of Gemini's own script."""
    return any(
        word[:1] not in "-/" and (before in _BEFORE_A_PROMPT or not before.startswith("-"))
        for before, word in pairwise(arguments)
    )
