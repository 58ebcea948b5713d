"""Reading an agent's files, and what they hold of ours."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from hooks.errors import AgentError
from hooks.install.files import InstalledFile

Value = TypeVar("Value")

BYTE_ORDER_MARK = "\ufeff"


class Installation(NamedTuple):
    commands: list[str]
    programs: list[Path]

    @property
    def gone(self) -> list[Path]:
        return [path for path in self.programs if not path.exists()]


def installation(files: Sequence[InstalledFile]) -> Installation:
    return Installation(
        [command for file in files for command in parse(file.path, file.commands)],
        [program for file in files for program in parse(file.path, file.programs)],
    )


def working_installation(files: Sequence[InstalledFile]) -> Installation | None:
    """Returns None unless something that `install` wrote is there, and can run."""
    with suppress(AgentError, OSError):
        if (found := installation(files)).programs and not found.gone:
            return found
    return None


def read_text(path: Path) -> str:
    """Keeps the line ends and any byte order mark. A file that is missing has no text."""
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := path.read_bytes().decode() if path.exists() else ""):
            return text
    raise AgentError(f"{path}: not UTF-8 text, so it was left alone; save it as UTF-8")


def parse(path: Path, parser: Callable[[str], Value]) -> Value:
    text = read_text(path).removeprefix(BYTE_ORDER_MARK)
    try:
        return parser(text)
    except AgentError as error:
        raise AgentError(f"{path}: {error}; it was left alone") from None
