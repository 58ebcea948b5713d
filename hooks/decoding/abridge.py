"""Cuts a decoded message down to what the daemon's loop can handle in a few milliseconds.

Only strings are cut, and only in the middle. A request is shown from its start and a result up to its end, so
each keeps all that could be shown, and is still seen to be too long. Leaving out a key or an entry could hide
a grant, so a message with too many is not read at all.
"""

from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from hooks.decoding.json_data import TooLarge
from scenes.model import LONGEST_DETAIL

Value = TypeVar("Value")

MOST_VALUES = 2000
MOST_CHARACTERS = 310_000  # room for a request's summary, detail and command
DEEPEST = 64


def abridged(message: Value) -> Value:
    values_left, characters_left = MOST_VALUES, MOST_CHARACTERS

    def walk(value: Any, depth: int) -> Any:
        nonlocal values_left, characters_left
        values_left -= 1
        if isinstance(value, str):
            characters_left -= min(len(value), LONGEST_DETAIL)
            if len(value) > 2 * LONGEST_DETAIL:
                value = f"{value[:LONGEST_DETAIL]}...{value[-LONGEST_DETAIL:]}"
        if values_left < 0 or characters_left < 0 or depth > DEEPEST:
            raise TooLarge
        match value:
            case dict():
                return {walk(key, depth): walk(each, depth + 1) for key, each in value.items()}
            case list() | tuple():
                return type(value)(walk(each, depth + 1) for each in value)
            case Struct():
                fields = {name: walk(getattr(value, name), depth + 1) for name in value.__struct_fields__}
                return replace(value, **fields)
        return value

    result: Value = walk(message, 0)
    return result
