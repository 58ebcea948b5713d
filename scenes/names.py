"""The name that every surface shows for a row. No two rows share one."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from scenes.model import MAX_AGENTS
from scenes.rows import Row
from scenes.words.text import LONGEST_LABEL, one_line, without_middle

JOINT = " · "

_PART_BREAK = re.compile(f"{JOINT}|/")
_WORD_BREAK = re.compile(r"[-_ ./@·]+")

Mark = Callable[[Row], str]


@lru_cache(4 * MAX_AGENTS)
def folder_name(path: str) -> str:
    return one_line(PurePosixPath(path).name, LONGEST_LABEL)


def names_for(rows: Iterable[Row]) -> dict[Row, str]:
    alike: dict[tuple[bool, str, str], list[Row]] = {}
    for row in rows:
        chosen = _chosen(row)
        alike.setdefault((not chosen, chosen or _project(row), row.conversation.host_name), []).append(row)
    names: dict[str, Row] = {}
    # What a person has chosen comes first, so that it is the other row that gives way.
    for (_, stem, host), group in sorted(alike.items()):
        at_host = f"@{one_line(host, LONGEST_LABEL)}" if host else ""
        for row, name in _told_apart(group, stem, _MARKS):
            while name + at_host in names:
                name += JOINT + _number(row)
            names[name + at_host] = row
    return {row: name for name, row in names.items()}


def shortened(name: str, limit: int, among: Iterable[str] = ()) -> str:
    """For a tight space. It keeps whole words if it can, and never reads like another name `among` those."""
    if len(name) <= limit:
        return name
    taken = {form for other in among if other != name for form in (other, *_short_forms(other, limit))}
    return next(
        (form for form in _short_forms(name, limit) if form not in taken), without_middle(name, limit)
    )


@lru_cache(4 * MAX_AGENTS)
def _short_forms(name: str, limit: int) -> tuple[str, ...]:
    """The best comes first. A name's last part says most, since that is what tells it from the others."""
    if len(name) <= limit:
        return ()
    parts = [name[found.end() :] for found in _PART_BREAK.finditer(name)] or [name]
    last_words = [name[found.end() :] for found in _WORD_BREAK.finditer(name)]
    forms = [
        *(each for each in parts if len(each) <= limit),
        _clipped(parts[-1], limit),
        *(each for each in last_words if len(each) <= limit),
        *(_clipped(word, limit) for word in _WORD_BREAK.split(name)),
        *(f"{parts[-1][: limit - 1 - end]}…{name[-end:]}" for end in range(1, limit - 1)),
    ]
    return tuple(filter(None, forms))


def _clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip("-_ ./@·") + "…"


def _told_apart(rows: list[Row], stem: str, marks: Sequence[Mark]) -> Iterator[tuple[Row, str]]:
    """Adds only the marks in which these rows differ. They all differ in the last one."""
    if len(rows) == 1:
        yield rows[0], stem
        return
    by_mark: dict[str, list[Row]] = {}
    for row in rows:
        by_mark.setdefault(marks[0](row), []).append(row)
    for mark, group in by_mark.items():
        yield from _told_apart(group, stem + JOINT + mark if mark and len(by_mark) > 1 else stem, marks[1:])


def _chosen(row: Row) -> str:
    return ("" if row.clues.label_is_automatic else row.label) or row.clues.title or ""


def _project(row: Row) -> str:
    found = row.clues.project or folder_name(row.clues.home or row.cwd)
    return found or row.label or one_line(row.conversation.session, LONGEST_LABEL)


def _branch(row: Row) -> str:
    """A worktree and its branch are often named alike, and then we leave out what one of them adds."""
    branch, worktree = row.clues.branch, _worktree(row)
    return worktree if worktree and (worktree in branch or not branch) else branch


def _worktree(row: Row) -> str:
    return "" if row.clues.worktree == _project(row) else row.clues.worktree


def _folder(row: Row) -> str:
    """For a part of a large repository."""
    name = folder_name(row.clues.home)
    return "" if name in (_project(row), row.clues.worktree) else name


def _number(row: Row) -> str:
    return str(row.index + 1)


_MARKS: Sequence[Mark] = (
    lambda row: row.clues.command,
    _branch,
    lambda row: row.clues.branch,
    _worktree,
    _folder,
    lambda row: one_line(row.conversation.kind, LONGEST_LABEL),
    _number,
)
