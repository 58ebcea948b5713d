"""An agent's calls, plan and context in the board's terms.

None of it decides anything, so whatever an agent sends that makes no sense is left out.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from hooks.decoding.json_data import first_text
from scenes.messages import Progress
from scenes.words.commands import LONGEST_UNWRAPPED
from scenes.working import LONGEST_WORDS

# An argument whose name ends like one of these says what any tool works on. The first is the best.
_SUBJECTS = ("path", "url", "query", "pattern", "description", "skill")


class PlanStep(NamedTuple):
    text: str
    status: str  # in English, however the agent spells it


def progress_of(steps: Sequence[PlanStep]) -> Progress:
    """If no step is marked as under way, the first that is left stands for it."""
    left = [step for step in steps if step.status not in ("completed", "done", "cancelled")]
    current = [step for step in left if step.status.lower().endswith("progress")] or left
    return Progress(len(steps) - len(left), len(steps), current[0].text[:LONGEST_WORDS] if current else "")


def steps_in(entries: Any, *text_keys: str) -> list[PlanStep] | None:
    """For a list of objects that each have a status. None if it is anything else."""
    if not (isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
        return None
    return [PlanStep(first_text(entry, *text_keys), first_text(entry, "status")) for entry in entries]


def plan_in(entries: Any, *text_keys: str) -> list[Progress]:
    """The event for such a list, or no event."""
    steps = steps_in(entries, *text_keys)
    return [] if steps is None else [progress_of(steps)]


def share_of(used: Any, window: Any) -> float | None:
    if type(used) is not int or type(window) is not int or not (used > 0 and window > 0):
        return None
    return round(min(used, window) / window, 3)


def call_in_words(tool: str, arguments: Any, is_shell: bool) -> str:
    """A command as it is, and any other tool with what it works on."""
    fields = arguments if isinstance(arguments, dict) else {}
    if is_shell and (command := first_text(fields, "command")):
        return command[:LONGEST_UNWRAPPED]
    keys = (key for subject in _SUBJECTS for key in fields if key.lower().endswith(subject))
    return f"{tool} {first_text(fields, *keys)[:LONGEST_WORDS]}".strip()


def lines_in(text: str | None) -> int:
    return text.removesuffix("\n").count("\n") + 1 if text else 0
