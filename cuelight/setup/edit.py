"""One change to one file that belongs to another program."""

import os
from difflib import unified_diff
from pathlib import Path

from cuelight.errors import UserError
from cuelight.files import write_atomically


def read_text(path: Path) -> str:
    """With line ends and any byte order mark as they are."""
    try:
        return path.read_bytes().decode() if path.exists() else ""
    except UnicodeDecodeError:
        raise UserError(f"{path}: not UTF-8 text, so it was left alone; save it as UTF-8") from None


def change(path: Path, before: str, after: str, dry_run: bool) -> bool:
    """Returns whether the file was written. With nothing after, it is removed."""
    if after == before:
        print(f"Nothing to change in {path}")
    elif dry_run:
        print(
            "\n".join(
                unified_diff(before.splitlines(), after.splitlines(), str(path), str(path), lineterm="")
            )
        )
    elif path.exists() and not os.access(path, os.W_OK):
        raise UserError(f"{path}: read-only, so it was left alone; --dry-run shows the change")
    elif after:
        write_atomically(path, after.encode())
        print(f"Wrote {path}")
    else:
        path.unlink()
        print(f"Removed {path}")
    return after != before and not dry_run
