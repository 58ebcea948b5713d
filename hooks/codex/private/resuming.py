"""The folder that a chat goes on in.

On another server than its own, Codex does not ask where to resume a chat. With `-C` it moves the chat there,
and without that it lists the chats of every folder and asks nobody to trust one.
"""

import json
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from hooks.codex.adapter import home
from hooks.codex.arguments import Reading

_UUID = re.compile(r"[0-9a-f-]{36}")
_NAMES_FOLDER = re.compile(rb'"type":"(turn_context|session_meta)"')


def folder_for(reading: Reading) -> str:
    """Returns what to give as `-C`, or nothing to leave each chat where it was."""
    try:
        here = os.path.abspath(reading.directory)
    except FileNotFoundError:  # Our folder has been deleted.
        return ""
    if reading.directory:
        return here
    if not (reading.chat or reading.lists_all) or (choice := _standing_choice(reading)) == "current":
        return here
    there = _folder_of(reading.chat)
    if there == here or not there:
        return there
    return there if choice == "session" or _prefers(there, here) else here


def transcript_of(chat: str) -> Path | None:
    """A chat has none before its first turn."""
    return next(home().glob(f"sessions/*/*/*/*{chat}.jsonl"), None) if _UUID.fullmatch(chat) else None


def _folder_of(chat: str) -> str:
    with suppress(OSError, ValueError, LookupError, TypeError):
        if transcript := transcript_of(chat) or transcript_of(_id_of(chat)):
            with transcript.open("rb") as lines:
                *_, last = (line for line in lines if _NAMES_FOLDER.search(line, 0, 200))
            return str(json.loads(last)["payload"]["cwd"])
    return ""


def _id_of(name: str) -> str:
    entries = map(json.loads, (home() / "session_index.jsonl").read_bytes().splitlines())
    return str({entry["thread_name"]: entry["id"] for entry in entries}[name])


def _standing_choice(reading: Reading) -> str:
    """Codex's own dialog offers to remember the answer."""
    import tomllib

    for flag in reversed(reading.server_flags):
        if flag.startswith("tui.resume_cwd="):
            return flag.partition("=")[2].strip("\"'")
    with suppress(OSError, ValueError, LookupError, TypeError):
        return str(tomllib.loads((home() / "config.toml").read_text())["tui"]["resume_cwd"])
    return ""


def _prefers(there: str, here: str) -> bool:
    """The numbers and the default are those of Codex's own dialog."""
    if not (os.isatty(0) and os.isatty(2)):
        return True
    shown = [folder if folder.isprintable() else ascii(folder) for folder in (there, here)]
    question = "1. Use the chat's directory ({})\n2. Use the current directory ({})\nWhich? [1] "
    print(question.format(*shown), end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip() != "2"
