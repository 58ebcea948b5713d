"""What any agent is called, is doing and has got through, from the facts that its own folder has read.

None of it decides anything, so whatever an agent sends that makes no sense is left out.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from scenes.messages import Progress, Standing
from scenes.words.commands import LONGEST_UNWRAPPED
from scenes.working import LONGEST_WORDS

LOOKS_AFTER_A_HOOK = 4  # a transcript is written a moment after it, and an idle one is left alone

_SUBJECTS = (
    *("file_path", "filePath", "notebook_path", "path", "url"),
    *("query", "pattern", "description", "skill"),
)
_SHELLS = ("Bash", "PowerShell", "Monitor", "bash", "run_shell_command")


class PlanStep(NamedTuple):
    text: str
    status: str  # as the agent spells it


class Told:
    """The latest news of each type, since most events change none of it."""

    def __init__(self) -> None:
        self._latest: dict[type, Standing] = {}
        # It is told once even if it is the same again, because the board forgets a plan between turns.
        self.new_progress: Progress | None = None

    def changes(self, *news: Standing | None) -> list[Standing]:
        changed = [each for each in news if each and each != self._latest.get(type(each))]
        self._latest |= {type(each): each for each in changed}
        progress, self.new_progress = self.new_progress, None
        return [*changed, progress] if progress else changed


def progress_of(steps: Sequence[PlanStep]) -> Progress:
    """If no step is marked as under way, the first that is left stands for it."""
    left = [step for step in steps if step.status not in ("completed", "done", "cancelled")]
    current = [step for step in left if step.status in ("in_progress", "inProgress")] or left
    return Progress(len(steps) - len(left), len(steps), current[0].text[:LONGEST_WORDS] if current else "")


def steps_in(entries: Any, *text_keys: str) -> list[PlanStep] | None:
    """For a list of objects that each have a `status`. None if it is anything else."""
    if not (isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
        return None
    return [PlanStep(first_text(entry, *text_keys), first_text(entry, "status")) for entry in entries]


def first_text(fields: dict[Any, Any], *keys: str) -> str:
    return next((fields[key] for key in keys if isinstance(fields.get(key), str) and fields[key]), "")


def share_of(used: Any, window: Any) -> float | None:
    if type(used) is not int or type(window) is not int or not (used > 0 and window > 0):
        return None
    return round(min(used, window) / window, 3)


def call_in_words(tool: str, arguments: Any) -> str:
    """A command as it is, and any other tool with what it works on."""
    fields = arguments if isinstance(arguments, dict) else {}
    if tool in _SHELLS and (command := first_text(fields, "command")):
        return command[:LONGEST_UNWRAPPED]
    return f"{tool} {first_text(fields, *_SUBJECTS)[:LONGEST_WORDS]}".strip()
