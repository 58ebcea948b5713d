"""Whether a command matches a hold pattern.

A pattern is a program, then words that must all appear, in any order. `a|b` is either word, `*` is any
text, and ` | ` is a pipe. When in doubt this says yes: a needless hold costs 800 ms.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from fnmatch import fnmatchcase

DEFAULT_PATTERNS = (
    "rm -r|-R|--recursive",
    "git push -f|--force*|--mirror|+*",
    "git reset --hard",
    "sudo|doas",
    "curl|wget | sh|bash|zsh|dash|ksh|fish",
)

LONGEST_SCRIPT = 32_000
DEEPEST_NESTING = 8

# Programs and shell words whose arguments are another command.
_WRAPPERS = re.compile(
    r"(ba|z|da|k|fi)?sh|eval|exec|env|command|builtin|sudo|doas|su|nohup|nice|ionice|setsid|stdbuf|time|timeout"
    r"|watch|xargs|parallel|find|ssh|flock|chroot|busybox|docker|podman|kubectl"
    r"|if|then|elif|else|while|until|do|!|\{|\w+=.*|\d*[<>].*",
    re.DOTALL,
)
_SUBSTITUTION = re.compile(r"[$<]\(([^()]*)|`([^`]*)`")
_SEPARATORS = "|&;()\n"

Words = list[str]
Pipeline = list[Words]


class Risk(Enum):
    NONE = auto()
    MATCH = auto()
    UNREADABLE = auto()  # too long or too tangled to check


def risk_of(command: str, patterns: Sequence[str]) -> Risk:
    if not command or not patterns:
        return Risk.NONE
    if len(command) > LONGEST_SCRIPT:
        return Risk.UNREADABLE
    parsed = [[stage.split() for stage in pattern.split(" | ")] for pattern in patterns]
    try:
        found = any(_pipes(pipeline, stages) for pipeline in _pipelines(command, 0) for stages in parsed)
    except RecursionError:
        return Risk.UNREADABLE
    return Risk.MATCH if found else Risk.NONE


def _pipelines(script: str, depth: int) -> Iterator[Pipeline]:
    if depth > DEEPEST_NESTING:
        raise RecursionError
    pipelines = _split(script)
    yield from pipelines
    commands = [words for pipeline in pipelines for words in pipeline]
    # `sh <(curl ...)` and `sh -c "$(curl ...)"` feed the outer command as a pipe would.
    substituted = [
        words
        for match in _SUBSTITUTION.finditer(script)
        for pipeline in _split(match[1] or match[2] or "")
        for words in pipeline
    ]
    if substituted:
        yield substituted + commands
    for words in commands:
        if _wraps(words):
            for word in words[1:]:
                if re.search(r"[\s|;&]", word):
                    yield from _pipelines(word, depth + 1)


def _split(script: str) -> list[Pipeline]:
    script = script.replace("\\\n", "")
    unquoted = re.sub(r"['\"\\]", " ", script)
    try:
        tokens = _tokens(script)
    except ValueError:
        return _group(_tokens(unquoted))
    # Apostrophes in comments or here-documents can pair up, and hide the commands between them.
    return _group(tokens) + (_group(_tokens(unquoted)) if re.search(r"#|<<|\$'", script) else [])


def _group(tokens: Words) -> list[Pipeline]:
    pipelines: list[Pipeline] = [[[]]]
    for token in tokens:
        if not token or token.strip(_SEPARATORS):
            pipelines[-1][-1].append(token)
        elif token.strip("()\n") in ("|", "|&"):
            pipelines[-1].append([])
        else:
            pipelines.append([[]])
    return [[words for words in pipeline if words] for pipeline in pipelines]


def _tokens(script: str) -> Words:
    without_redirections = re.sub(r"[<>]&|&>", ">", script)
    lexer = shlex.shlex(without_redirections, posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    return list(lexer)


def _pipes(pipeline: Pipeline, stages: list[Words]) -> bool:
    remaining = iter(pipeline)
    return all(any(_runs(words, stage) for words in remaining) for stage in stages)


def _runs(words: Words, pattern: Words) -> bool:
    if not pattern:
        return False
    program, *required = pattern
    for position, word in enumerate(words if _wraps(words) else words[:1]):
        if _is(word.rpartition("/")[2], program):
            return all(any(_is(other, wanted) for other in words[position + 1 :]) for wanted in required)
    return False


def _wraps(words: Words) -> bool:
    return bool(_WRAPPERS.fullmatch(words[0]) or _WRAPPERS.fullmatch(words[0].rpartition("/")[2]))


def _is(word: str, wanted: str) -> bool:
    for choice in wanted.split("|"):
        if fnmatchcase(word, choice):
            return True
        if choice.startswith("--"):  # --flag=value, or the flag cut short
            name = word.partition("=")[0]
            if len(name) > 2 and choice.startswith(name):
                return True
        elif re.fullmatch(r"-[a-zA-Z]+", choice) and re.fullmatch(r"-\w+", word) and set(choice) <= set(word):
            return True
    return False
