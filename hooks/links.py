"""Follows the links in a path, on the machine where the agent runs.

A relay on another machine sends its findings along with a request. It runs this without site-packages.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

LONGEST_PATH = 4096
MOST_PARTS = 64  # Each costs a system call, which may be made on the daemon's loop.
LARGEST_TABLE = 48 << 10  # bytes; it must fit in the relay's context

_IN_A_PATCH = re.compile(r"\*\*\* [A-Z][a-z]+ (?:File|to): (.*\S)")


def real_path(path: str) -> str | None:
    with suppress(OSError, ValueError, RecursionError):
        if len(path) <= LONGEST_PATH and path.count("/") <= MOST_PARTS:
            return os.path.realpath(path)
    return None


def table_for(payload: bytes) -> bytes:
    """Where each string of a hook's payload would lead, if it were a path. `read_table` reads it."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        event = json.loads(payload.decode(errors="replace"))
        directory, size = event["cwd"], 0
        table: dict[str, str | None] = {}
        for name in directory, *_names_in(event.get("tool_input")):
            joined = os.path.join(directory, name)
            for path in {joined, os.path.normpath(joined), *_folders_above(joined)} - table.keys():
                table[path] = real_path(path)
                size += len(json.dumps([path, table[path]]))
                if size > LARGEST_TABLE:
                    return b""
        return json.dumps(table).encode()
    return b""


def read_table(text: str) -> dict[str, str]:
    with suppress(ValueError, AttributeError, RecursionError):
        return {path: real for path, real in json.loads(text or "{}").items() if isinstance(real, str)}
    return {}


def _names_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from _IN_A_PATCH.findall(value) or ([value] if "\n" not in value and len(value) < 1024 else [])
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _names_in(each)


def _folders_above(path: str) -> list[str]:
    """One of them may be the project's, which can itself lie behind a link."""
    parts = os.path.normpath(path).split("/")[:MOST_PARTS]
    return ["/".join(parts[:count]) for count in range(2, len(parts))]
