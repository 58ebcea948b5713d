"""Follows the links in a path, on the machine where the agent runs.

A relay on another machine sends its findings along with a request. It runs this without site-packages.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

LONGEST_PATH = 4096
MOST_PARTS = 64  # Each costs a system call, which may be made on the daemon's loop.
LARGEST_TABLE = 48 << 10  # bytes; it must fit in the relay's context
LONGEST_SEARCHED, MOST_WORDS = 32_000, 100

_WORDS = re.compile(
    r"""<<-?\s*+['"]?(\w++)([^\n]*+)(?s:.*?)(?:\n\t*+\1\b|\Z)"""
    r"""|'([^']*+)'|"([^"]*+)"|((?>[\w./@+-]|\\.)++)"""
)
# A program in a virtual environment is a link out of the project, and that is no news.
_NO_PATH = re.compile(r"^-|(?:^|/)\.?bin/|\n|^.{256}")
_IN_A_PATCH = re.compile(r"\*\*\* [A-Z][a-z]+ (?:File|to): (.*\S)")


def real_path(path: str) -> str | None:
    with suppress(OSError, ValueError, RecursionError):
        if len(path) <= LONGEST_PATH and path.count("/") <= MOST_PARTS:
            return os.path.realpath(path)
    return None


def possible_paths(text: str) -> list[str]:
    """The words of a command, or a tool's argument. Here-documents and long texts are passed over."""
    words: list[str] = []
    for found in islice(_WORDS.finditer(text, 0, LONGEST_SEARCHED), 4 * MOST_WORDS):
        if found[1]:
            words += re.findall(r"[\w./@+-]++", found[2])
        else:
            words.append(found[3] or found[4] or re.sub(r"\\(.)", r"\1", found[5] or ""))
    return list(dict.fromkeys(word for word in words if word and not _NO_PATH.search(word)))[:MOST_WORDS]


def table_for(payload: bytes, directory_key: str, arguments_key: str) -> bytes:
    """Where each string of a hook's payload would lead, if it were a path."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        event = json.loads(payload.decode(errors="replace"))
        directory, size = event[directory_key], 0
        table: dict[str, str | None] = {}
        # The shortest texts come first, so that the words of a file's content cannot crowd out its path.
        for name in directory, *_names_in(event.get(arguments_key)):
            joined = os.path.join(directory, name)
            for path in {joined, os.path.normpath(joined), *_folders_above(joined)} - table.keys():
                real = real_path(path)
                if (size := size + len(json.dumps([path, real]))) > LARGEST_TABLE:
                    return json.dumps(table).encode()
                table[path] = real
        return json.dumps(table).encode()
    return b""


def _names_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from _IN_A_PATCH.findall(value) or possible_paths(value)
        yield from [value] if "\n" not in value and len(value) < 1024 else []
    elif isinstance(value, dict | list):
        for each in sorted(value.values() if isinstance(value, dict) else value, key=lambda it: len(str(it))):
            yield from _names_in(each)


def _folders_above(path: str) -> list[str]:
    """One of them may be the project's, which can itself lie behind a link."""
    parts = os.path.normpath(path).split("/")[:MOST_PARTS]
    return ["/".join(parts[:count]) for count in range(2, len(parts))]
