"""Which texts of a script nothing runs, or takes for the name of a file.

This is the opposite of `programs.py`: a text counts only where we know that it is a message, or that it is
printed to somewhere harmless. A program that is missing here costs a needless hold at worst.
"""

import re

from scenes.hold.budget import Budget
from scenes.hold.command import Command
from scenes.hold.shell import SUBSTITUTED

_COMMITS = re.compile(r"(?:git(?: -C \S+)?|hg|svn|jj) (?:commit|tag|merge|stash|notes|describe) ")
_POSTS = re.compile(r"(?:gh|glab) (?:pr|mr|issue|release) (?:create|edit|comment|review|close|note) ")
_COMMIT_OPTION = re.compile(r"-[anqsv]*m|--message=?")
_POST_OPTION = re.compile(r"-[bt]|--(?:body|title|notes|description|comment|message)=?")

_PRINTERS = ("echo", "printf")
_COPIERS = ("cat", "tee", "head", "tail", "wc", "grep")  # These pass their input on, or some of it.
_RUNS_NO_FILE = re.compile(r"(?:rm|ls|cd|pwd|mkdir|touch|git (?:add|status|diff|log|push)) ")
_CHANGES_THE_SHELL = ("eval", "exec", "alias", "source", ".", "trap")
# Hidden files and the system's own are settings and hooks, which other programs act on.
_ACTED_ON = re.compile(r"(?:^|/)\.[^./]|^/(?:etc|proc|sys|dev(?!/null$))(?:/|$)|\$")


def inert_texts(commands: list[Command], budget: Budget) -> list[str]:
    budget.spend(sum(10 + len(each.words) for each in commands))
    for command in commands:
        # A group or a function can send a text anywhere, and a pipe can bring one back from a commit.
        if not command.words or command.words[0] in _CHANGES_THE_SHELL:
            return []
        if command.sources and not _only_passes_text(command):
            return []
    texts = [text for command in commands for text in _messages(command)]
    upstream = {command: command.upstream(budget) for command in commands}
    files_are_idle = all(map(_leaves_files_idle, commands))
    for command in filter(_only_passes_text, commands):
        budget.spend(len(commands))
        readers = [command, *(each for each in commands if command in upstream[each])]
        if files_are_idle or not any(map(_files_written, readers)):
            texts += _printed(command) + command.documents
    return texts


def _messages(command: Command) -> list[str]:
    """The values of its options that take a message for people."""
    start = " ".join(command.words[:4]) + " "
    option = _COMMIT_OPTION if _COMMITS.match(start) else _POST_OPTION if _POSTS.match(start) else None
    messages = []
    words = iter(command.words)
    for word in words:
        if option is None or word == "--":
            break
        if found := option.match(word):
            messages.append(next(words, "") if found.end() == len(word) else word)
    return messages


def _printed(command: Command) -> list[str]:
    program, *arguments = command.words
    sets_a_variable = any(word.startswith("-v") for word in arguments[:1])
    return arguments if program in _PRINTERS and not sets_a_variable else []


def _only_passes_text(command: Command) -> bool:
    """Whether all that reaches it from other commands stays text."""
    texts, start = _messages(command) + _printed(command), " ".join(command.words[:4]) + " "
    is_known = texts or command.words[0] in _COPIERS or _COMMITS.match(start) or _POSTS.match(start)
    substituted = [word for word in command.words + command.redirections if SUBSTITUTED in word]
    return bool(is_known) and len(substituted) == sum(SUBSTITUTED in text for text in texts)


def _files_written(command: Command) -> list[str]:
    files = command.files(">") + (command.words[1:] if command.words[0] == "tee" else [])
    return [file for file in files if file not in ("1", "2", "/dev/null")]


def _leaves_files_idle(command: Command) -> bool:
    """Whether it can neither run a file that the script has written, nor put one where it would be run."""
    places = _files_written(command) + (command.words[1:] if command.words[0] == "cd" else [])
    is_known = _only_passes_text(command) or _RUNS_NO_FILE.match(" ".join(command.words[:2]) + " ")
    return bool(is_known) and not any(map(_ACTED_ON.search, places))
