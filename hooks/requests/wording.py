"""A tool call in words: one line for the legend and the title, and everything for the browser pad.

Approve must grant what the summary says and nothing more, so nothing is left out by default. A tool
that we know has a short summary, and any argument of it that we do not know becomes a caution (see
`cautions.py`). A tool that we do not know is summed up as its name and all of its arguments.
"""

import json
import posixpath
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any, NamedTuple

from hooks.requests import cautions
from hooks.requests.links import possible_paths
from hooks.requests.project import Project
from scenes.model import Request, RequestKind
from scenes.words.commands import own_words

ARGUMENTS_IN_LINE = 420  # characters, which leaves room in a summary for the tool's name
SHORTENED_LINE = 300  # which also leaves room for the cautions
SHORTEST_VALUE = 40
MOST_FILES = 200  # in one patch; each takes time to check
# Following links is slow, and more files than this overflow a summary and need a hold anyway.
MOST_FOLLOWED = 72

Change = tuple[str, str, str | None]  # to a file: the verb, the path, and where it is moved to


class Wording(NamedTuple):
    subject: str
    detail: str = ""
    command: str = ""  # checked against the hold patterns
    cautions: tuple[str, ...] = ()
    keyboard_only: bool = False  # The call may grant something that we cannot show.
    notes: tuple[str, ...] = ()  # They follow the cautions, and need no hold.

    @property
    def risks(self) -> list[str]:
        """The cautions that are about the call itself, and not only about what a summary can show."""
        return [each for each in self.cautions if each != cautions.CROWDED]

    def with_arguments(self, rest: dict[Any, Any], *harmless: str) -> "Wording":
        """`rest` has those of a known tool that are not shown yet."""
        words = self._replace(detail=sections(self.detail, fields(rest)))
        return words.cautioned(cautions.unknown_arguments(rest, harmless))

    def run_in(self, directory: str | None, project: Project) -> "Wording":
        notes = tuple(dict.fromkeys(filter(None, (*self.notes, project.subfolder(directory)))))
        caution = project.caution_for_directory(directory)
        caution = caution or project.caution_for_links(possible_paths(own_words(self.command)), directory)
        return self._replace(notes=notes).cautioned(caution)

    def cautioned(self, *found: str | None) -> "Wording":
        """Adds the cautions that were found, once each."""
        return self._replace(cautions=tuple(dict.fromkeys(filter(None, self.cautions + found))))

    def request(self, request_id: str, tool: str, kind: RequestKind) -> Request:
        """The cautions go first, because a title is cut at its end."""
        lead = "; ".join(self.cautions + self.notes)
        summary = f"{lead}: {self.subject}" if lead else self.subject
        return Request(
            request_id,
            summary,
            tool,
            self.detail,
            self.command,
            keyboard_only=self.keyboard_only,
            hold=bool(self.cautions),
            kind=kind,
            summary_has_command=True,
        )


def kind_of(
    tool: str, known: Mapping[RequestKind, Collection[str]], otherwise: RequestKind = RequestKind.OTHER
) -> RequestKind:
    return next((kind for kind, tools in known.items() if tool in tools), otherwise)


def shell_command(command: str, others: dict[Any, Any]) -> Wording:
    return Wording(command, sections(command, fields(others)), command)


def known_tool(subject: str, rest: dict[Any, Any], *harmless: str) -> Wording:
    return Wording(subject, subject).with_arguments(rest, *harmless)


def written_file(words: str, path: str, change: str, project: Project, start: str = "") -> Wording:
    """`words` go before the path."""
    subject = words + project.shown(path, start)
    return Wording(subject, sections(subject, change)).cautioned(project.caution_for_writing([path], start))


def patch(changes: list[Change], detail: str, project: Project, start: str = "") -> Wording:
    """A summary is cut at its end, so deletions come first, and a long list starts with its totals."""

    def listed(name: Callable[[str], str]) -> str:
        lines = [
            file_change(verb, name(path), moved_to and name(moved_to)) for verb, path, moved_to in changes
        ]
        return ", ".join(sorted(lines, key=lambda line: not line.startswith("delete")))

    fits = len(changes) <= MOST_FOLLOWED
    project = project._replace(real_path=cache(project.real_path) if fits else posixpath.normpath)
    shown = {path: project.shown(path, start) for path in paths_in(changes)}
    subject = listed(shown.__getitem__)
    if len(subject) > SHORTENED_LINE:
        subject = listed(lambda path: shown[path].removeprefix(f"{start or project.directory}/"))
    if len(subject) > ARGUMENTS_IN_LINE:
        verbs = Counter(file_change(*change).partition(" ")[0] for change in changes)
        totals = sorted(verbs.items(), key=lambda total: total[0] != "delete")
        subject = ", ".join(f"{count} to {verb}" for verb, count in totals) + f": {subject}"
    return Wording(subject, detail).cautioned(project.caution_for_writing(shown, start))


def paths_in(changes: list[Change]) -> list[str]:
    return [path for _, source, target in changes for path in (source, target) if path]


def any_tool(tool: str, arguments: Any, project: Project) -> Wording:
    """For MCP tools and all others whose arguments we cannot tell apart by importance."""
    if not isinstance(arguments, dict):
        return Wording(tool if arguments is None else f"{tool} {_json(arguments)}")
    if not arguments:
        return Wording(tool)
    whole = _json(arguments)
    line = whole if len(whole) <= ARGUMENTS_IN_LINE else _shortened(arguments)
    words = Wording(f"{tool} {line}", fields(arguments), _command_in(arguments))
    crowded = cautions.CROWDED if len(whole) > ARGUMENTS_IN_LINE else None
    texts = [] if crowded else cautions.texts_in(arguments)
    linked = project.caution_for_links([*texts, *possible_paths("\n".join(texts))])
    return words.cautioned(*cautions.in_arguments(arguments, project.caution_for_directory), linked, crowded)


def unread(tool: str) -> Wording:
    return left_to_keyboard("Too large to read", tool)


def left_to_keyboard(reason: str, subject: str) -> Wording:
    return Wording(f"{reason}: {subject}", keyboard_only=True)


def file_change(verb: str, path: str, moved_to: str | None) -> str:
    return f"move {path} to {moved_to}" if moved_to else f"{verb.lower()} {path}"


def rejection(reason: str | None) -> str:
    """What the model is told."""
    return "The user rejected this action." + (f" Their reason: {reason}" if reason else "")


def marked(mark: str, text: str) -> str:
    return mark + text.removesuffix("\n").replace("\n", f"\n{mark}")


def fields(values: dict[str, Any]) -> str:
    return "\n".join(
        f"{key}: {value if isinstance(value, str) else _json(value)}"
        for key, value in values.items()
        if value is not None
    )


def sections(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _shortened(arguments: dict[str, Any]) -> str:
    """The longest values are shortened until all fit, so that none pushes another out of the summary."""
    if len(arguments) > ARGUMENTS_IN_LINE:
        return _json(arguments)
    values = {_json(key): _json(value) for key, value in arguments.items()}
    for longest in range(SHORTENED_LINE, SHORTEST_VALUE - 1, -10):
        pairs = [f"{key}: {cautions.shortened(value, longest)}" for key, value in values.items()]
        line = "{" + ", ".join(pairs) + "}"
        if len(line) <= SHORTENED_LINE:
            break
    return line


def _command_in(arguments: dict[str, Any]) -> str:
    match arguments:
        case {"command": str(command), "args": list(words)} | {"cmd": str(command), "args": list(words)}:
            return f"{command} {shlex.join(map(str, words))}"
        case {"command": str(command)} | {"cmd": str(command)}:
            return command
        case {"command": list(words)} | {"cmd": list(words)}:
            return shlex.join(map(str, words))
    return ""


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
