"""Global hooks and plugins, in each agent's own files."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from cuelight.errors import UserError
from cuelight.setup import edit
from hooks.errors import AgentError
from hooks.install.files import InstalledFile, OwnFile

Value = TypeVar("Value")


class Installation(NamedTuple):
    """What an agent's files hold of ours."""

    commands: list[str]
    programs: list[Path]

    @property
    def gone(self) -> list[Path]:
        return [path for path in self.programs if not path.exists()]


def install(files: Sequence[InstalledFile], advice: str, dry_run: bool) -> None:
    edits = [_edited(file, file.with_ours) for file in files]  # so that a bad file stops all of them
    if sum(edit.change(*each, dry_run) for each in edits):
        if advice:
            print(advice)
        print("Hooks do not start the daemon: run `cuelight daemon` or `cuelight install service`.")


def uninstall(files: Sequence[InstalledFile], dry_run: bool) -> None:
    for each in [_edited(file, file.without_ours) for file in files]:
        edit.change(*each, dry_run)
    for file in files:
        if isinstance(file, OwnFile) and file.folder and not dry_run:
            for folder in {file.path.parent: None, file.folder: None}:
                with suppress(OSError):  # it is not empty
                    folder.rmdir()


def installation(files: Sequence[InstalledFile]) -> Installation:
    return Installation(
        [command for file in files for command in _read(file, file.commands)],
        [program for file in files for program in _read(file, file.programs)],
    )


def is_current(files: Sequence[InstalledFile]) -> bool:
    return all(before == after for _, before, after in (_edited(file, file.with_ours) for file in files))


def _edited(file: InstalledFile, rewrite: Callable[[str], str]) -> tuple[Path, str, str]:
    before, after = edit.read_text(file.path, file.is_lenient), _read(file, rewrite)
    return file.path, before, after and edit.keeping_mark(before, lambda text: after)


def _read(file: InstalledFile, reading: Callable[[str], Value]) -> Value:
    try:
        return reading(edit.without_mark(edit.read_text(file.path, file.is_lenient)))
    except AgentError as error:
        raise UserError(f"{file.path}: {error}; it was left alone") from None
