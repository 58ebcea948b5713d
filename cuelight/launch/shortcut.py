"""Starts a launcher without typer, which takes longer to load than the rest of a launch.

It reads only command lines that are plainly right. For help and for every mistake, `cli/` takes over.
"""

import os
from pathlib import Path
from typing import Any

from cuelight.launch.drop_in import split
from cuelight.launch.launcher import launch_agent, launch_script, launch_task
from hooks.install.definitions import LONGEST_WAIT
from hooks.registry import KINDS, adapter_for

Options = dict[str, Any]  # those of `LauncherRun`

_FOR_ALL = {"--label": "label", "--socket": "socket"}
_FOR_AGENTS = _FOR_ALL | {"--approval-timeout": "timeout"}
_FLAGS = {
    "--progress": ("progress", True),
    "--no-progress": ("progress", False),
    "--mcp": ("mcp", True),
    "--no-mcp": ("mcp", False),
}
_AGENTS_FLAGS = _FLAGS | {"--no-terminal-title": ("title", False)}


def launch_if_plain(command: str, words: list[str]) -> None:
    """Returns only if it has not launched anything."""
    if command == "run" and (script := read_script(words)):
        launch_script(script[0], **script[1])
    if command in KINDS and (agent := read_agent(command, words)):
        launch_agent(command, agent[0], **agent[1])
    kind = command.removesuffix("-exec")
    if kind != command and adapter_for(kind).has("task") and (task := read_task(words)):
        launch_task(kind, task[0], **task[1])


def read_agent(kind: str, words: list[str]) -> tuple[list[str], Options] | None:
    switches = adapter_for(kind).switches
    ours, theirs = split(words, _FOR_AGENTS, [*_AGENTS_FLAGS, *switches])
    options: Options = {"title": True, "switches": frozenset()}
    while ours:
        if ours[0] in _AGENTS_FLAGS:
            options.update([_AGENTS_FLAGS[ours.pop(0)]])
        elif ours[0] in switches:
            options["switches"] |= {ours.pop(0)}
        elif not _take_value(ours, _FOR_AGENTS, options):
            return None
    return None if theirs == ["--help"] else (theirs, _with_socket(options))


def read_task(words: list[str]) -> tuple[list[str], Options] | None:
    """The words that it returns are the prompt, and then the agent's arguments."""
    rest, theirs = list(words), []
    options: Options = {}
    while rest and rest[0] != "--":
        if rest[0] == "-" or not rest[0].startswith("-"):
            theirs.append(rest.pop(0))
        elif rest[0] in _FLAGS:
            options.update([_FLAGS[rest.pop(0)]])
        elif not _take_value(rest, _FOR_ALL, options):
            return None
    return (theirs + rest[1:], _with_socket(options)) if theirs else None


def read_script(words: list[str]) -> tuple[list[str], Options] | None:
    rest = list(words)
    options: Options = {}
    while rest and rest[0].startswith("-") and rest[0] != "--":
        if not _take_value(rest, _FOR_ALL, options):
            return None
    command = rest[1:] if rest[:1] == ["--"] else rest
    return (command, _with_socket(options)) if command else None


def _take_value(words: list[str], names: dict[str, str], options: Options) -> bool:
    name, equals, value = words.pop(0).partition("=")
    if name not in names or not (equals or words):
        return False
    value = value if equals else words.pop(0)
    if names[name] != "timeout":
        options[names[name]] = value
        return bool(value)
    options["timeout"] = int(value) if value.isdecimal() and len(value) < 10 else 0
    return bool(1 <= options["timeout"] <= LONGEST_WAIT)


def _with_socket(options: Options) -> Options:
    given = options.get("socket") or os.environ.get("CUELIGHT_SOCKET")
    return options | {"socket": Path(given) if given else None}
