"""Which permission mode follows an approved plan.

Left to itself, Claude Code goes back to the mode from just before plan mode. Shift+Tab passes through
accept-edits on its way there, so that would turn on a mode that the user never chose. We name the mode
ourselves: the one in which the user last prompted outside plan mode, or else started.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from hooks.agent_process import AgentProcess
from hooks.claude.payload import ClaudePayload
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


def follow(chosen: str, payload: ClaudePayload, agent: AgentProcess) -> str:
    """The mode belongs to the process, so each conversation leaves it to the next."""
    left = _left_in(agent.process) if agent.process else []
    if payload.hook_event_name == "SessionStart" and left:
        chosen = left[0]
    elif payload.hook_event_name == "SessionStart" and payload.source == "startup":
        chosen = at_start(agent.arguments())  # At any later start, the user may have left that mode unseen.
    left[:] = [after_event(chosen, payload)]
    return left[0]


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
    if payload.hook_event_name == "UserPromptSubmit" and not _is_from_claude(payload.prompt):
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


def _is_from_claude(prompt: object) -> bool:
    """Claude Code prompts itself with tagged text, such as <task-notification>."""
    return isinstance(prompt, str) and prompt.startswith("<")
