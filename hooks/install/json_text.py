"""Edits to JSON text that leave every other byte where it was."""

import json
import re
from typing import Any, NamedTuple

Path = tuple[str | int, ...]

_GAP = re.compile(r"[\s,:]*")
_decode = json.JSONDecoder().raw_decode


class _Span(NamedTuple):
    key: str | int
    start: int  # of the key, in an object
    value: int
    end: int


def append(text: str, path: Path, value: Any, key: str | None = None) -> str:
    """Adds to the end of the array at `path`, or with `key`, of the object."""
    parent = _find(text, path)
    children = _children(text, parent)
    newline, unit = _style(text)
    label = "" if key is None else f"{json.dumps(key)}: "
    if not children:
        outer = _indent_at(text, parent.start)
        inner = newline and newline + outer + unit
        item = inner + label + _dump(value, inner, unit) + (newline and newline + outer)
        return text[: parent.value + 1] + item + text[parent.end - 1 :]
    last = children[-1]
    lead = text[len(text[: last.start].rstrip()) : last.start]
    return f"{text[: last.end]},{lead}{label}{_dump(value, lead, unit)}{text[last.end :]}"


def replace(text: str, path: Path, value: Any) -> str:
    span = _find(text, path)
    newline, unit = _style(text)
    lead = newline + _indent_at(text, span.start) if "\n" in text[span.value : span.end] else ""
    return text[: span.value] + _dump(value, lead, unit) + text[span.end :]


def remove(text: str, path: Path) -> str:
    parent = _find(text, path[:-1])
    children = _children(text, parent)
    index = [child.key for child in children].index(path[-1])
    if index > 0:
        return text[: children[index - 1].end] + text[children[index].end :]
    if len(children) > 1:
        return text[: children[0].start] + text[children[1].start :]
    return text[: parent.value + 1] + text[parent.end - 1 :]


def _find(text: str, path: Path) -> _Span:
    start = _skip(text, 0)
    span = _Span("", start, start, _decode(text, start)[1])
    for step in path:
        span = next(child for child in _children(text, span) if child.key == step)
    return span


def _children(text: str, parent: _Span) -> list[_Span]:
    children: list[_Span] = []
    at = _skip(text, parent.value + 1)
    while at < parent.end - 1:
        key, value = len(children), at
        if text[parent.value] == "{":
            key, after_key = _decode(text, at)
            value = _skip(text, after_key)
        children.append(_Span(key, at, value, _decode(text, value)[1]))
        at = _skip(text, children[-1].end)
    return children


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _style(text: str) -> tuple[str, str]:
    """The file's line ending and indentation. A file on one line stays on one line."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if indented := re.search(r"\n([ \t]*)\S", text.strip()):
        return newline, indented[1] or "  "
    return (newline if text.strip() == "{}" else ""), "  "


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]


def _dump(value: Any, lead: str, unit: str) -> str:
    if "\n" not in lead:
        return json.dumps(value)
    line_start = lead[lead.rfind("\r\n" if "\r\n" in lead else "\n") :]
    return json.dumps(value, indent=unit).replace("\n", line_start)
