"""One change to one file that belongs to the user or to another program."""

import codecs
import os
from collections.abc import Callable
from difflib import unified_diff
from pathlib import Path

from cuelight.errors import UserError
from cuelight.files import write_atomically

_BYTE_ORDER_MARK = "\ufeff"


def read_text(path: Path, leniently: bool = False) -> str:
    """With line ends and any byte order mark as they are, so that `write` can keep every byte."""
    try:
        content = path.read_bytes() if path.exists() else b""
        return content.decode(_encoding_of(path), "surrogateescape") if leniently else content.decode()
    except UnicodeDecodeError:
        raise UserError(f"{path}: not UTF-8 text, so it was left alone; save it as UTF-8") from None


def _encoding_of(path: Path) -> str:
    return "utf-16-le" if path.exists() and path.read_bytes().startswith(codecs.BOM_UTF16_LE) else "utf-8"


def without_mark(text: str) -> str:
    return text.removeprefix(_BYTE_ORDER_MARK)


def keeping_mark(text: str, rewrite: Callable[[str], str]) -> str:
    mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
    return mark + rewrite(without_mark(text))


def write(path: Path, text: str, advice: str = "") -> None:
    """With no text, the file is removed."""
    if path.exists() and not os.access(path, os.W_OK):
        raise UserError(f"{path}: read-only, so it was left alone{advice}")
    if text:
        write_atomically(path, text.encode(_encoding_of(path), "surrogateescape"))
    else:
        path.unlink()


def change(path: Path, before: str, after: str, dry_run: bool) -> bool:
    """Says what it does, and returns whether the file was written."""
    if after == before:
        print(f"Nothing to change in {path}")
    elif dry_run:
        print(
            "\n".join(
                unified_diff(before.splitlines(), after.splitlines(), str(path), str(path), lineterm="")
            )
        )
    else:
        write(path, after, "; --dry-run shows the change")
        print(f"{'Wrote' if after else 'Removed'} {path}")
    return after != before and not dry_run
