"""Cautions: a few words on how a request reaches further than an everyday one.

A caution leads the summary, and makes Approve need a hold. Each is kept short, so that it leaves room
for the next. Those about paths come from `project.py`.
"""

import json
import re
from collections import deque
from collections.abc import Callable, Collection, Iterator
from typing import Any

from scenes.words.text import without_middle

LEAVES_SANDBOX = "Leaves the sandbox"
OPENS_NETWORK = "Opens the network"
WRITES_OUTSIDE = "Writes outside the project"
OUTSIDE = "Reaches outside the project"
CROWDED = "More arguments than fit"
UNFOLLOWED = "Its path could not be checked"

LONGEST_NAME = 60
MOST_DIRECTORIES = 50  # A call with more needs a hold for its length.

_HOST_KEY = re.compile(r"(host|hostname|server)s?$", re.IGNORECASE)
_DIRECTORY_KEY = re.compile(r"cwd|work(ing)?_?dir(ectory)?", re.IGNORECASE)
_ADDRESS = re.compile(r"\s*+(?!file:)[a-z][a-z0-9+.-]{0,20}://([^/?#\\\s]+)", re.IGNORECASE)
_THIS_MACHINE = re.compile(r"(localhost|127\.0\.0\.1|\[?::1\]?)(:\d+)?")


def other_host(host: str) -> str:
    return f"On {shortened(host)}"


def network(host: str) -> str:
    return f"{OPENS_NETWORK} to {shortened(host)}"


def unknown_arguments(arguments: dict[Any, Any], known: Collection[str]) -> str | None:
    """A new version of an agent may give a tool that we know an argument that we do not."""
    unknown = {key: value for key, value in arguments.items() if key not in known and value is not None}
    return f"With {shortened(json.dumps(unknown, ensure_ascii=False))}" if unknown else None


def in_arguments(arguments: dict[str, Any], caution_for_directory: Callable[[str], str | None]) -> list[str]:
    """The hosts and the directory that the arguments of an unknown tool name, at any depth."""
    hosts, addresses, directories = [], [], []
    for key, value in leaves(arguments):
        if not (isinstance(value, str) and value):
            continue
        if address := _ADDRESS.match(value):
            addresses.append(address[1].rpartition("@")[2])
        elif _HOST_KEY.search(key):
            hosts.append(value)
        elif _DIRECTORY_KEY.fullmatch(key):
            directories.append(value)
    found = []
    if named := _other_machines(hosts):
        found.append(other_host(named))
    if named := _other_machines(addresses):
        found.append(network(named))
    return found + [*filter(None, map(caution_for_directory, directories[:MOST_DIRECTORIES]))][:1]


def texts_in(arguments: dict[str, Any]) -> list[str]:
    return [value for _, value in leaves(arguments) if isinstance(value, str)]


def shortened(text: str, limit: int = LONGEST_NAME) -> str:
    return without_middle(text, limit)


def _other_machines(hosts: list[str]) -> str:
    return ", ".join(host for host in dict.fromkeys(hosts) if not _THIS_MACHINE.fullmatch(host))


def leaves(value: Any) -> Iterator[tuple[str, Any]]:
    """Each plain value with its key, the shallowest first."""
    waiting: deque[tuple[str, Any]] = deque([("", value)])
    while waiting:
        key, value = waiting.popleft()
        if isinstance(value, dict):
            # A flag such as {"network": {"enabled": true}} is better known by the outer name.
            children = [(key if k == "enabled" else k, v) for k, v in value.items()]
        elif isinstance(value, list):
            children = [(key, each) for each in value]
        else:
            children = []
            if value is not None:
                yield key, value
        waiting.extend(children)
