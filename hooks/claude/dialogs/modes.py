"""The permission mode that Claude Code is in, and the one that follows an approved plan.

Left to itself, Claude Code goes back to the mode from just before plan mode. Shift+Tab passes through
accept-edits on its way there, so that would turn on a mode that the user never chose. We name the mode
ourselves: the one in which the user last prompted outside plan mode, or else started.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from hooks.agent_process import AgentProcess
from hooks.claude.payload import ClaudePayload
from scenes.messages import Mode
from scenes.model import MAX_AGENTS

MANUAL, PLAN, BYPASS = "default", "plan", "bypassPermissions"

# From the one that lets the least happen unasked to the one that lets the most.
NAMES = {
    "dontAsk": "don't-ask",
    MANUAL: "manual",
    "acceptEdits": "accept-edits",
    "auto": "auto",
    BYPASS: "bypass-permissions",
}


class Modes:
    def __init__(self) -> None:
        self.chosen = MANUAL  # It follows a plan.
        self.current = Mode()
        self._is_live = False  # The mod tells each change, and a hook only the mode that it has run in.
        self._is_past_the_start = False

    def hear(self, payload: ClaudePayload, agent: AgentProcess) -> None:
        """For the main agent. The mode belongs to the process, so each conversation leaves it to the next."""
        left, mode = _left_in(agent.process) if agent.process else [], payload.permission_mode
        if payload.hook_event_name == "SessionStart" and left:
            self.chosen = left[0]
        elif payload.hook_event_name == "SessionStart" and payload.source == "startup":
            # At any later start, the user may have left that mode unseen.
            self.chosen = at_start(agent.arguments())
        if mode and not self._is_live:
            self.current = _in_words(mode)
        if state := payload.state:
            if state.mode:
                self.current, self._is_live = _in_words(state.mode), True
            if state.start_mode and not self._is_past_the_start:
                self.chosen = state.start_mode if state.start_mode in NAMES else MANUAL
        self._is_past_the_start |= mode not in (None, PLAN)
        self.chosen = after_event(self.chosen, payload)
        left[:] = [self.chosen]


def _in_words(mode: str) -> Mode:
    return Mode("bypass" if mode == BYPASS else NAMES.get(mode, mode), unsupervised=mode in ("auto", BYPASS))


@lru_cache(MAX_AGENTS)
def _left_in(process: object) -> list[str]:
    return []


def after_event(chosen: str, payload: ClaudePayload) -> str:
    """The mode that the user has chosen, given the one before this event of the main agent."""
    mode = payload.permission_mode
    if mode is None or mode == PLAN:
        return chosen
    if mode not in NAMES:
        return MANUAL
    if payload.hook_event_name == "UserPromptSubmit" and not _may_be_from_claude(payload.prompt):
        return mode
    # The user may be on the way through a wider mode, but a narrower one is always safe to believe.
    return min(chosen, mode, key=list(NAMES).index)


def at_start(arguments: Sequence[str]) -> str:
    """From Claude Code's command line, because no hook tells the mode before the first prompt."""
    options = list(arguments[: arguments.index("--")] if "--" in arguments else arguments)
    named = [value for option, value in pairwise(options) if option == "--permission-mode"]
    named += [each.partition("=")[2] for each in options if each.startswith("--permission-mode=")]
    if "--dangerously-skip-permissions" in options:
        named.append(BYPASS)
    return named[0] if len(named) == 1 and named[0] in NAMES else MANUAL


def _may_be_from_claude(prompt: object) -> bool:
    """Any tag counts here, since to mistake its own prompt for the user's could widen the mode."""
    return isinstance(prompt, str) and prompt.startswith("<")
