"""Global hooks and plugins, in each agent's own files."""

from collections.abc import Sequence
from contextlib import suppress

from cuelight.setup import edit
from hooks.install.files import InstalledFile, OwnFile


def install(files: Sequence[InstalledFile], advice: str, dry_run: bool) -> None:
    # One bad file stops all.
    edits = {file.path: edit.rewritten(file.path, file.with_ours) for file in files}
    if sum(edit.change(path, *texts, dry_run) for path, texts in edits.items()):
        if advice:
            print(advice)
        print("Hooks do not start the daemon: run `cuelight daemon` or `cuelight install service`.")


def uninstall(files: Sequence[InstalledFile], dry_run: bool) -> None:
    for path, texts in {file.path: edit.rewritten(file.path, file.without_ours) for file in files}.items():
        edit.change(path, *texts, dry_run)
    for file in files:
        if isinstance(file, OwnFile) and file.folder and not dry_run:
            for folder in {file.path.parent: None, file.folder: None}:
                with suppress(OSError):  # The folder is not empty.
                    folder.rmdir()


def is_current(files: Sequence[InstalledFile]) -> bool:
    edits = (edit.rewritten(file.path, file.with_ours) for file in files)
    return all(before == after for before, after in edits)
