"""The files that `install` writes for an agent. Each is edited as text, which is empty if there is none."""

import json
import re
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hooks.errors import AgentError
from hooks.install import hooks_json
from hooks.install.definitions import Definitions, is_ours, programs_in

_JSON_STRING = re.compile(r'"(?>[^"\\\n]|\\.)*+"')


class InstalledFile(ABC):
    """Its methods raise AgentError for a text that must be left alone."""

    path: Path

    @abstractmethod
    def with_ours(self, text: str) -> str: ...

    @abstractmethod
    def without_ours(self, text: str) -> str: ...

    @abstractmethod
    def commands(self, text: str) -> list[str]:
        """Returns the commands of our hooks."""

    def programs(self, text: str) -> list[Path]:
        """Returns the files of ours that the text has the agent run."""
        return [path for command in self.commands(text) for path in programs_in(command)]


@dataclass
class SharedFile(InstalledFile):
    """A JSON file of the user's, where our hooks stand beside theirs."""

    path: Path
    wanted: Definitions

    def with_ours(self, text: str) -> str:
        return hooks_json.with_hooks(text, self.wanted)

    def without_ours(self, text: str) -> str:
        return hooks_json.without_hooks(text)

    def commands(self, text: str) -> list[str]:
        return hooks_json.our_commands(text)


@dataclass
class OwnFile(InstalledFile):
    """A file that holds nothing of anyone else's."""

    path: Path
    wanted: str
    mark: str = "Written by Cuelight"  # every version of it has these words, and no stranger's file
    folder: Path | None = None  # ours too, and removed once it is empty

    def with_ours(self, text: str) -> str:
        self.without_ours(text)
        return text if text.splitlines() == self.wanted.splitlines() else self.wanted

    def without_ours(self, text: str) -> str:
        if text.strip() and self.mark not in text:
            raise AgentError("Cuelight did not write this file")
        return ""

    def commands(self, text: str) -> list[str]:
        strings = []
        for literal in _JSON_STRING.findall(text):
            with suppress(ValueError):
                strings.append(json.loads(literal))
        return list(filter(is_ours, strings))


def hooks_file_of_our_own(path: Path, wanted: Definitions, folder: Path | None = None) -> OwnFile:
    return OwnFile(path, json.dumps(wanted, indent=2) + "\n", "/hooks/relay.py", folder)
