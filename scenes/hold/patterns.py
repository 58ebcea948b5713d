"""The language of hold patterns.

A pattern is stages joined by ` | `. A stage is a program, then words that must all appear, in any order. In a
word, `a|b` is either choice and `*` is any text. A stage may be followed by filters: `| w/ some phrase` and
`| w/o word`.

People paste commands, so words lose their quotes as they do in a shell, and a program is known by its name
wherever it lies.
"""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import translate
from functools import cached_property, lru_cache

from scenes.hold.budget import Budget
from scenes.hold.command import base_name

_WILDCARD = re.compile(r"[*?\[]")
_SHORT_FLAGS = re.compile(r"-[a-zA-Z]+")
_BUNDLE = re.compile(r"-\w++")
_QUOTED = r"""'[^']*+'|"(?>[^"\\]++|\\.)*+"|\\."""
_WORD = re.compile(rf"""(?>{_QUOTED}|\S)++""")
_DESCRIPTOR = re.compile(r"^\d(?=[<>])")
_TOUCHING = re.compile(r"""(?<=[\w.])(?=[<>])""")
_WARNINGS = {
    r"^\W*$": "names no command",
    r"^\s*w/o?\s|\|\s+w/o?\s*(?:\||$)": "has a filter with nothing to go on",
    r"(?<!\S)\|(?!\s+[^\s|])|^\||\S\|(?!\S)": "has a pipe without a space and a command on each side",
    r"^\s*[$%] ": "starts with a shell's prompt",
    r"[\u2018\u2019\u201c\u201d\u2013\u2014]": "has a curly quote or a long dash",
    r"""['"]""": "has a quote that is never closed",
    r"\|\||\|&|(?<![<>])&(?!>)|[;()`\n{}]|<<|(?<!\S)#|^\s*(?:!|time) ": "is more than one plain command",
}


class Choices:
    """One word of a pattern."""

    def __init__(self, text: str) -> None:
        choices = text.split("|")
        self.literals = {text, *choices}  # In a pasted word, `|` and `[` may stand for themselves.
        self.globs = [choice for choice in choices if _WILDCARD.search(choice)]
        self._glob = re.compile("|".join(map(translate, self.globs))) if self.globs else None
        self._short_flags = [set(choice) for choice in choices if _SHORT_FLAGS.fullmatch(choice)]
        # A long flag may be cut short, down to its first letter.
        self._long_flags = {
            choice[:length]
            for choice in choices
            if choice.startswith("--")
            for length in range(3, len(choice) + 1)
        }

    def has_exactly(self, word: str, budget: Budget) -> bool:
        if word in self.literals:
            return True
        if self._glob is None:
            return False
        budget.spend(len(self.globs) * (0.3 + len(word) / 40))
        return bool(self._glob.match(word))

    def has(self, word: str, budget: Budget) -> bool:
        """Also accepts a flag in a bundle, cut short, or with a value."""
        if self.has_exactly(word, budget):
            return True
        if not word.startswith("-"):
            return False
        budget.spend(1 + len(word) * (1 + len(self._short_flags)) / 50)
        if word.startswith("--"):
            return word.partition("=")[0] in self._long_flags
        return bool(_BUNDLE.fullmatch(word)) and any(flags.issubset(word) for flags in self._short_flags)

    def is_among(self, words: list[str], budget: Budget) -> bool:
        budget.spend(0.5 + len(words) / 30)
        if not self.literals.isdisjoint(words):
            return True
        if not (self.globs or self._short_flags or self._long_flags):
            return False
        budget.spend(len(words) / 2.5)
        return any(self.has(word, budget) for word in words)


class Phrase:
    """Whole words that follow one another in a text, in any case."""

    def __init__(self, words: list[str]) -> None:
        self._choices = [word.lower().split("|") for word in words]
        groups = [f"(?:{'|'.join(map(re.escape, choices))})" for choices in self._choices]
        start = r"(?<!\w)(?:(?<!\S)-[a-z]{1,3}?)?"  # It may touch its option, as in `-e'DROP TABLE t'`.
        self._regex = re.compile(start + r"\s++".join(groups) + r"(?!\w)")

    def is_in(self, lowered: str, budget: Budget) -> bool:
        for choices in self._choices:  # A plain search is much faster, and usually settles it.
            budget.spend(len(choices) * (0.3 + len(lowered) / 1000))
            if not any(choice in lowered for choice in choices):
                return False
        budget.spend(len(lowered) / 25)
        return bool(self._regex.search(lowered))


@dataclass(eq=False)
class Stage:
    program: Choices
    required: list[Choices]
    previous: "Stage | None"  # the stage that must feed this one
    path: Choices | None = None  # for a program whose name alone would say too little, as in `bin/*`
    phrases: list[Phrase] = field(default_factory=list)
    exceptions: list[Choices] = field(default_factory=list)

    @cached_property
    def needs_a_redirection(self) -> bool:
        return any(all(choice.startswith(">") for choice in each.literals) for each in self.required)

    def accepts(self, arguments: list[str], lowered_text: Callable[[], str], budget: Budget) -> bool:
        for choices in self.required:
            if not choices.is_among(arguments, budget):
                return False
        for choices in self.exceptions:
            budget.spend(1 + len(arguments) / 3)
            # An exception must be exact, since `--dry-run=false` is not `--dry-run`.
            if any(choices.has_exactly(word, budget) for word in arguments):
                return False
        return all(phrase.is_in(lowered_text(), budget) for phrase in self.phrases)


class Patterns:
    """The last stage of each pattern, to be looked up by its program."""

    def __init__(self, patterns: tuple[str, ...]) -> None:
        self._by_name: dict[str, list[Stage]] = {}
        self._by_glob: list[Stage] = []
        for stage in filter(None, map(_last_stage, patterns)):
            for name in stage.program.literals:
                self._by_name.setdefault(name, []).append(stage)
            if stage.program.globs:
                self._by_glob.append(stage)
        globs = {glob for stage in self._by_glob for glob in stage.program.globs}
        self._any_glob = Choices("|".join(globs))

    def ending_in(self, program: str, budget: Budget) -> list[Stage]:
        stages = self._by_name.get(program, [])
        if not self._any_glob.has_exactly(program, budget):
            return stages
        return stages + [stage for stage in self._by_glob if stage.program.has_exactly(program, budget)]


@lru_cache(maxsize=4)
def compiled(patterns: tuple[str, ...]) -> Patterns:
    return Patterns(patterns)


def warning_for(pattern: str) -> str:
    """Why it may not match what its user means, or nothing."""
    # A filter is taken as it is, and so is what is quoted, unless that has a substitution.
    plain = re.sub(r"(\|\s+w/o?\s+)(?:(?!\s\|\s).)+", r"\1x", pattern)
    plain = re.sub(
        _QUOTED, lambda quoted: "(" if re.match(r'".*(\$\(|`)', quoted[0], re.DOTALL) else "x", plain
    )
    plain = re.sub(r"\$\{\w+\}|\*", "x", plain)
    warning = next((words for sign, words in _WARNINGS.items() if re.search(sign, plain.strip())), "")
    return warning and f"{warning}, so it is sure to match only exactly as it is written"


def _last_stage(pattern: str) -> Stage | None:
    parts: list[list[str]] = [[]]
    for word in _WORD.findall(pattern):
        if word == "|":
            parts.append([])
        else:
            parts[-1].append(word)
    stage = None
    for part in parts:
        if not part:
            return None
        first, *rest = part
        if stage and rest and first == "w/":
            stage.phrases.append(Phrase(" ".join(map(_unquoted, rest)).split() or rest))
        elif stage and rest and first == "w/o":
            stage.exceptions += map(Choices, map(_unquoted, rest))
        else:
            stage = _stage([piece for word in part for piece in _as_a_shell_reads(word)], stage)
    return stage


def _stage(words: list[str], previous: Stage | None) -> Stage:
    paths = words[0].split("|")
    stage = Stage(
        Choices("|".join(base_name(path) or path for path in paths)), [*map(Choices, words[1:])], previous
    )
    if any("/" in path and _WILDCARD.search(base_name(path)) for path in paths):
        stage.path = Choices("|".join(f"*{path.lstrip('./~')}" for path in paths))
        stage.path.literals.update(paths)
    return stage


def _as_a_shell_reads(word: str) -> list[str]:
    """A redirection is a word of its own, and has lost the number of its descriptor."""
    if re.search(_QUOTED, word):
        return [_unquoted(word)]
    return _TOUCHING.split(_DESCRIPTOR.sub("", word))


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word
