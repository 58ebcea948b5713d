"""TOML that people edit, read into typed structures. A mistake is one line: file, key and fix."""

import os
import re
import tomllib
import unicodedata
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.inspect import ListType, LiteralType, StructType, Type, type_info

from surface.errors import FileError

Shape = TypeVar("Shape")
LARGEST_FILE = 1 << 20

_PLAIN_WORDS = {"`int`": "a whole number", "`float`": "a number", "`str`": "text in quotes"}
_PLAIN_WORDS |= {"`bool`": "true or false", "`array`": "a [list]", "`object`": "a [table]"}
_PLAIN_WORDS |= {"`int | array`": "a number or a [list]", "Invalid enum value": "unknown value"}
_PLAIN_WORDS |= {r"matching regex '\\S'": "that is not blank"}


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


def refuse_broken_link(path: Path) -> None:
    """A link to a file or a folder that has moved must not pass for there being no file."""
    for each in path, *path.parents:
        if os.path.islink(each) and not os.path.exists(each):
            raise FileError(each, "", f"a link to {os.readlink(each)}, which is not there; mend or remove it")


def read_table(path: Path, newest_format: int) -> dict[str, Any]:
    text = ""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise FileError(path, "", "larger than 1 MiB; is this the right file?")
        text = path.read_text(encoding="utf-8-sig")
        table = tomllib.loads(text)
    except OSError as error:
        raise FileError(path, "", f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise FileError(path, "", "not UTF-8 text; save it with the encoding UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise FileError(path, "", f"not valid TOML: {error}{_lookalike(text, error)}") from None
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
    elif reason.startswith("Invalid enum value"):
        choices = _type_at(key, shape)
        assert isinstance(choices, LiteralType)
        reason += f"; use {' or '.join(map(repr, choices.values))}"
    for jargon, plain in _PLAIN_WORDS.items():
        reason = reason.replace(jargon, plain)
    raise FileError(path, key, reason[:1].lower() + reason[1:])


def suggest(word: str, known: list[str]) -> str:
    close = get_close_matches(word.lower(), known, n=1)
    return f"did you mean {close[0]}?" if close else f"use one of {', '.join(known)}"


def _lookalike(text: str, error: Exception) -> str:
    """Names a pasted no-break space or curly quote, which looks right in an editor."""
    if place := re.search(r"at line (\d+), column (\d+)", str(error)):
        found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
        if not found.isascii():
            return f"; retype the {unicodedata.name(found, 'character').lower()} there"
    return ""


def _unknown(word: str, shape: type, parents: str) -> str:
    table = _type_at(parents, shape)
    assert isinstance(table, StructType)
    return f"unknown key; {suggest(word, [field.name for field in table.fields])}"


def _type_at(key: str, shape: type) -> Type:
    info = type_info(shape)
    for name in re.findall(r"\w+", key):
        if isinstance(info, ListType):  # Then this is a position.
            info = info.item_type
        else:
            assert isinstance(info, StructType)
            info = next(field.type for field in info.fields if field.name == name)
    return info
