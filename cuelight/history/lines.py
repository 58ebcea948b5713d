"""An entry of a recap, in words."""

from msgspec.structs import replace

from scenes.model import BUSY, State
from scenes.names import JOINT
from scenes.recap import Entry
from scenes.words.text import without_middle
from surface import phrases

LONGEST_PROMPT, LONGEST_MESSAGE = 60, 120


def line_of(entry: Entry, now: float, is_short: bool) -> str:
    """It leaves out what was risky. Only a short one has a line of the result or the request."""
    turn, message = entry.turn, entry.message
    if is_short and turn and turn.prompt and len(turn.prompt) > LONGEST_PROMPT:
        turn = replace(turn, prompt=f"{turn.prompt[: LONGEST_PROMPT - 1]}…")
    parts = phrases.turn_in_words(turn, entry.state, now) if turn else []
    if not (turn and turn.ended):
        parts.insert(bool(turn and turn.prompt), _state_in_words(entry, now))
    if entry.stalled:
        parts.append(phrases.stall_in_words(entry.stalled, now))
    # The end of an answer is only worth a place if it asks, or if nothing else says what the turn was.
    is_telling = entry.state is not State.SUCCESS or not turn or turn.asks or not turn.prompt
    if message and is_telling and (is_short or entry.state is State.RUNNING):
        parts.append("asks: " * bool(turn and turn.asks) + without_middle(message, LONGEST_MESSAGE))
    return JOINT.join([entry.name, *parts])


def _state_in_words(entry: Entry, now: float) -> str:
    age = phrases.ago(entry.time, now)
    if entry.row is None:
        return f"began {age}, not seen to end"
    state = "stalled" if entry.stalled and entry.state is State.RUNNING else entry.state.replace("_", " ")
    return f"{state} {age.removesuffix(' ago')}" if entry.state in BUSY else f"{state} {age}"
