"""One change to one file that belongs to the user or to another program."""

import os
from collections.abc import Callable
from difflib import unified_diff
from pathlib import Path

from cuelight.errors import UserError
from cuelight.files import write_atomically
from hooks.install.installation import BYTE_ORDER_MARK, parse, read_text


def rewritten(path: Path, rewrite: Callable[[str], str]) -> tuple[str, str]:
    """Returns the text before and after. A byte order mark is kept, and `rewrite` does not see it."""
    before, after = read_text(path), parse(path, rewrite)
    return before, BYTE_ORDER_MARK + after if after and before.startswith(BYTE_ORDER_MARK) else after


def write(path: Path, text: str, advice: str = "") -> None:
    """With no text, the file is removed."""
    if path.exists() and not os.access(path, os.W_OK):
        raise UserError(f"{path}: read-only, so it was left alone{advice}")
    if text:
        write_atomically(path, text.encode(errors="surrogateescape"))
    else:
        path.unlink()


def change(path: Path, before: str, after: str, dry_run: bool) -> bool:
    """Says what it does, and returns whether the file was written."""
    if after == before:
        print(f"Nothing to change in {path}")
    elif dry_run:
        lines = unified_diff(before.splitlines(), after.splitlines(), str(path), str(path), lineterm="")
        print("\n".join(lines))
    else:
        write(path, after, "; --dry-run shows the change")
        print(f"{'Wrote' if after else 'Removed'} {path}")
    return after != before and not dry_run
