"""TOML that people edit, read into typed structures. A mistake is one line: file, key and fix."""

import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.inspect import StructType, multi_type_info

from surface.errors import FileError

Shape = TypeVar("Shape")
LARGEST_FILE = 1 << 20

_PLAIN_WORDS = {"`int`": "a whole number", "`float`": "a number", "`str`": "text in quotes"}
_PLAIN_WORDS |= {"`bool`": "true or false", "`array`": "a [list]", "`object`": "a [table]"}
_PLAIN_WORDS |= {"`int | array`": "a number or a [list]", "Invalid enum value": "unknown value"}


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


def read_table(path: Path, newest_format: int) -> dict[str, Any]:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise FileError(path, "", "larger than 1 MiB; is this the right file?")
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise FileError(path, "", f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise FileError(path, "", "not UTF-8 text; save it with the encoding UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise FileError(path, "", f"not valid TOML: {error}") from None
    version = table.get("format", newest_format)
    if type(version) is not int or version < 1:
        raise FileError(path, "format", f"write format = {newest_format}")
    if version > newest_format:
        raise FileError(path, "format", f"{version} is newer than this Cuelight reads; upgrade Cuelight")
    return table


def convert(table: dict[str, Any], shape: type[Shape], path: Path) -> Shape:
    try:
        return msgspec.convert(table, shape)
    except msgspec.ValidationError as error:
        reason, _, location = str(error).partition(" - at `$")
        key = location.strip(".`")
    if named := re.fullmatch(r"Object (contains unknown|missing required) field `(.*)`", reason, re.DOTALL):
        reason = "missing; add it" if named[1].startswith("missing") else _unknown(named[2], shape, key)
        key = f"{key}.{named[2]}".lstrip(".")
    for jargon, plain in _PLAIN_WORDS.items():
        reason = reason.replace(jargon, plain)
    raise FileError(path, key, reason[:1].lower() + reason[1:])


def suggest(word: str, known: list[str]) -> str:
    close = get_close_matches(word.lower(), known, n=1)
    return f"did you mean {close[0]}?" if close else f"use one of {', '.join(known)}"


def _unknown(word: str, shape: type, parents: str) -> str:
    (info,) = multi_type_info([shape])
    for parent in filter(None, parents.split(".")):
        assert isinstance(info, StructType)
        info = next(field.type for field in info.fields if field.name == parent)
    assert isinstance(info, StructType)
    return f"unknown key; {suggest(word, [field.name for field in info.fields])}"
