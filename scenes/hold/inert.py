"""Which texts of a script nothing runs, or takes for the name of a file.

This is the opposite of `programs.py`: a text counts only where we know that it is a message, or that it is
printed to somewhere harmless. A program that is missing here costs a needless hold at worst.
"""

import re

from scenes.hold.budget import Budget
from scenes.hold.command import Command
from scenes.hold.shell import SUBSTITUTED

_GIT = r"(?:GIT_(?:AUTHOR|COMMITTER)_\w+=\S* )*git(?: -C \S+| -c user\.\S+| --no-pager)*"
_HUB = r"(?:gh|glab)(?: -R \S+)?"
_COMMITS = re.compile(rf"(?:{_GIT}|hg|svn|jj) (?:commit|tag|merge|stash|notes|describe) ")
_POSTS = re.compile(rf"{_HUB} (?:pr|mr|issue|release) (?:create|edit|comment|review|close|note) ")
_READS_MESSAGES = re.compile(
    r"\b(?:git|hg|svn|jj|gh|glab)\b.* (?:log|show|cat-file|for-each-ref|rev-list|reflog|view|list|api) "
)
_COMMIT_OPTION = re.compile(r"-[anqsv]*m|--message=?")
_POST_OPTION = re.compile(r"-[bt]|--(?:body|title|notes|description|comment|message)=?")

_PRINTERS = ("echo", "printf")
_COPIERS = ("cat", "tee", "head", "tail", "wc", "grep")  # These pass their input on, or some of it.
_RUNS_NO_FILE = re.compile(rf"(?:rm|ls|cd|pwd|mkdir|touch|{_GIT} (?:add|status|diff|log|push)) ")
_CHANGES_THE_SHELL = ("eval", "exec", "alias", "trap")
# Hidden files and the system's own are settings and hooks, which other programs act on.
_ACTED_ON = re.compile(r"(?:^|/)(?:\.[^./]|Library/)|^/(?:etc|var|usr|opt|proc|sys|dev)(?:/|$)|\$")
_HAS_AN_ENDING = re.compile(r"\.\w+$|^/tmp/")  # A file with none may be a program on the PATH.
_DOCUMENT = re.compile(r"\.(?:txt|md|rst|msg|log)$|^/tmp/")  # git's hooks may run any other.


def inert_texts(commands: list[Command], budget: Budget) -> list[str]:
    budget.spend(sum(10 + len(each.words) for each in commands))
    # A group or a function can send a text anywhere, and git keeps the last message in a file of its own.
    if any(not each.words or each.words[0] in _CHANGES_THE_SHELL for each in commands):
        return []
    if any(
        "_MSG" in word or "EDITMSG" in word for each in commands for word in each.words + each.redirections
    ):
        return []
    upstream = {command: command.upstream(budget) for command in commands}
    files_are_idle = _are_files_idle(commands)

    def output_stays_text(command: Command) -> bool:
        budget.spend(len(commands))
        readers = [each for each in commands if command in upstream[each]]
        is_written = any(map(_files_written, [command, *readers]))
        return all(map(_only_passes_text, readers)) and (files_are_idle or not is_written)

    if not all(output_stays_text(each) for each in commands if _READS_MESSAGES.search(_start(each))):
        return []
    carriers = [each for each in commands if _takes_text(each) and output_stays_text(each)]
    return [text for each in carriers for text in _messages(each) + _printed(each) + each.documents]


def _start(command: Command) -> str:
    """Its first words, to be matched as one text. A word with a space in it must not pass for two."""
    return "".join(f"{word[:80].replace(' ', '_')} " for word in command.words[:10])


def _message_option(command: Command) -> re.Pattern[str] | None:
    start = _start(command)
    return _COMMIT_OPTION if _COMMITS.match(start) else _POST_OPTION if _POSTS.match(start) else None


def _messages(command: Command) -> list[str]:
    """The values of its options that take a message for people."""
    option, messages, words = _message_option(command), [], iter(command.words)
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


def _takes_text(command: Command) -> bool:
    return bool(_printed(command) or command.words[0] in _COPIERS or _message_option(command))


def _only_passes_text(command: Command) -> bool:
    """Whether all that reaches it from other commands stays text."""
    substituted = sum(SUBSTITUTED in word for word in command.words + command.redirections)
    in_texts = sum(SUBSTITUTED in text for text in _messages(command) + _printed(command))
    return _takes_text(command) and substituted == in_texts


def _files_written(command: Command) -> list[str]:
    files = command.files(">") + (command.words[1:] if command.words[0] == "tee" else [])
    return [file for file in files if file not in ("1", "2", "/dev/null", "-a")]


def _are_files_idle(commands: list[Command]) -> bool:
    """Whether the script can neither run a file that it writes, nor put one where that would be run."""
    files = [file for command in commands for file in _files_written(command)]
    folders = [word for command in commands if command.words[0] == "cd" for word in command.words[1:]]
    has_hooks = any(_message_option(each) or each.words[0] == "git" for each in commands)
    return (
        all(
            _only_passes_text(each) or (_RUNS_NO_FILE.match(_start(each)) and not each.sources)
            for each in commands
        )
        and not any(map(_ACTED_ON.search, files + folders))
        and all(map((_DOCUMENT if has_hooks else _HAS_AN_ENDING).search, files))
    )
