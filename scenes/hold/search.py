"""Looks for a pattern in a script, and in every script that it may run in turn."""

import re
from collections import deque
from contextlib import suppress
from functools import lru_cache, partial

from scenes.hold.budget import Budget, OverBudget
from scenes.hold.command import Command, base_name
from scenes.hold.defaults import DEFAULT_PATTERNS
from scenes.hold.patterns import Stage, compiled, warning_for
from scenes.hold.programs import Reach, reach_of
from scenes.hold.quoting import unescape_c
from scenes.hold.rough import statements_in
from scenes.hold.shell import commands_in

_BUILT_IN = frozenset(DEFAULT_PATTERNS)
_PRINTERS = ("echo", "printf")
_FILE_WRITERS = {"curl", "wget", "tee"}  # These write the files that their arguments name.
_VARIABLE = re.compile(r"\$\{?(\w++)")


@lru_cache(maxsize=4)
def sought_as_written(patterns: tuple[str, ...]) -> tuple[str, ...]:
    """A pasted command must match itself, even if it says more than a pattern can."""

    def matches_itself(pattern: str) -> bool:
        with suppress(OverBudget):
            return not warning_for(pattern) and Search((pattern,)).finds(pattern)
        return False

    own = (each for each in patterns if each not in _BUILT_IN and re.search(r"\w", each))
    return tuple(" ".join(each.split()) for each in own if not matches_itself(each))


class Search:
    def __init__(self, patterns: tuple[str, ...], as_written: tuple[str, ...] = ()) -> None:
        self._as_written = as_written
        self._patterns = compiled(patterns)
        self._own_patterns = tuple(pattern for pattern in patterns if pattern not in _BUILT_IN)
        self._budget = Budget()
        self._reach: dict[Command, Reach] = {}
        self._stages: dict[str, list[Stage]] = {}  # by program
        self._texts: dict[Command, str] = {}
        self._writers: dict[str, Command] = {}  # by the name of a file
        self._variables: dict[str, Command] = {}  # the assignments that keep a command's output

    def finds(self, script: str) -> bool:
        script = script.replace("\0", "")  # A shell drops these from its input.
        seen = {script}
        waiting: deque[tuple[str, list[Command]]] = deque([(script, [])])
        while waiting:
            text, sources = waiting.popleft()
            if self._as_written and self._has_as_written(text):
                return True
            commands = commands_in(text, self._budget)
            for command in commands:
                self._take_in(command, sources)
            for command in commands:
                if self._matches(command):
                    return True
                # A script in an argument is fed what its command is fed: `curl x | ssh host 'cd y; sh'`.
                scripts = [inner for inner in self._reach[command].scripts if inner != text]
                waiting += [(inner, command.sources) for inner in scripts]
                if self._reach[command].runs_input:
                    unread = [inner for inner in dict.fromkeys(self._input_of(command)) if inner not in seen]
                    seen.update(unread)
                    waiting += [(inner, []) for inner in unread]
                elif self._reach[command].interprets_input and self._is_fed_a_statement(command):
                    return True
        return False

    def _has_as_written(self, script: str) -> bool:
        self._budget.spend(len(script) / 50 + len(self._as_written) * len(script) / 1000)
        tidy = " ".join(script.split())
        return any(text in tidy for text in self._as_written)

    def _is_fed_a_statement(self, interpreter: Command) -> bool:
        """A user's pattern may name a statement of another language, as `DROP TABLE` does.

        The built-in ones name programs, and would only find them in that language's strings.
        """
        if not self._own_patterns:
            return False
        patterns, budget = compiled(self._own_patterns), self._budget
        for code in self._input_of(interpreter):
            for first, *rest in statements_in(code, budget):
                for stage in patterns.ending_in(first, budget):
                    if stage.previous is None and stage.accepts(rest, " ".join(rest).lower, budget):
                        return True
        return False

    def _take_in(self, command: Command, sources: list[Command]) -> None:
        words = command.words
        self._budget.spend(3.5 + len(words) * 1.3 + sum(map(len, words)) / 50 + len(sources) / 20)
        reach = reach_of(words)
        program = base_name(words[reach.start]) if reach.start < len(words) else ""
        if program in self._writers and "/" in words[reach.start]:
            words.insert(reach.start, "sh")  # Running a file just written is giving it to a shell.
            reach = reach_of(words)
        self._reach[command] = reach
        self._follow_variables(command)
        command.sources += sources
        if self._writers or command.redirections or program in _FILE_WRITERS:
            self._follow_files(command, program)

    def _follow_variables(self, command: Command) -> None:
        """`x=$(curl ...)` feeds every later command that uses `$x`."""
        text = " ".join(command.words + command.documents) if self._variables else ""
        if "$" in text:
            self._budget.spend(1 + len(text) / 200 + text.count("$") / 3)
            used = dict.fromkeys(_VARIABLE.findall(text))
            command.sources += [self._variables[name] for name in used if name in self._variables]
        if command.sources:
            for word in command.words:
                name, is_assignment, _ = word.partition("=")
                if is_assignment:
                    self._variables[name] = command

    def _follow_files(self, command: Command, program: str) -> None:
        """A file that one command writes and a later one is given joins them as a pipe would."""
        self._budget.spend(2 + len(command.words) / 2)
        reach = self._reach[command]
        arguments = command.words[reach.start + 1 :]
        given = arguments if program == "cat" or len(reach.programs) > reach.start + 1 else []
        names = map(base_name, given + command.files("<"))
        command.sources += [self._writers[name] for name in names if name in self._writers]
        paths = command.files(">") + (arguments if program in _FILE_WRITERS else [])
        for path in paths:
            name = base_name(path)
            is_file = name and not name.isdigit() and not path.startswith(("-", "/dev/"))
            if is_file:
                if name in self._writers:  # It may be appending.
                    command.sources.append(self._writers[name])
                self._writers[name] = command

    def _matches(self, command: Command) -> bool:
        for position, program in self._reach[command].programs:
            if program not in self._stages:
                self._stages[program] = self._patterns.ending_in(program, self._budget)
            for stage in self._stages[program]:
                if self._fits(stage, command, position):
                    return True
        return False

    def _fits(self, stage: Stage, command: Command, position: int) -> bool:
        # Every `echo` comes here, and most have no redirection. A rough reading leaves one among the words.
        if stage.needs_a_redirection and not (command.redirections or ">" in command.words):
            return False
        arguments = command.words[position + 1 :] + command.redirections
        self._budget.spend(1.5 + len(arguments) / 40)
        if stage.path and not stage.path.has_exactly(command.words[position], self._budget):
            return False
        if not stage.accepts(arguments, partial(self._text_of, command), self._budget):
            return False
        return stage.previous is None or self._is_fed_by(stage.previous, command)

    def _is_fed_by(self, stage: Stage, command: Command) -> bool:
        for source in command.upstream(self._budget):
            programs = self._programs_of(source)
            self._budget.spend(len(programs) / 2)
            for position, program in programs:
                if stage.program.has(program, self._budget) and self._fits(stage, source, position):
                    return True
        return False

    def _programs_of(self, source: Command) -> list[tuple[int, str]]:
        """An empty group, or nothing before a pipe, is a source that was never taken in."""
        return self._reach[source].programs if source in self._reach else []

    def _input_of(self, command: Command) -> list[str]:
        """The texts in the script that reach this command: here-documents, and what `echo` prints."""
        texts = list(command.documents)
        for source in command.upstream(self._budget) if command.sources else []:
            texts += source.documents
            programs = self._programs_of(source)
            if programs and programs[-1][1] in _PRINTERS:
                self._budget.spend(2 + len(source.words) / 2)
                printed = [word for word in source.words[programs[-1][0] + 1 :] if word not in ("-e", "-n")]
                # `printf '%s\n' a b` prints a line for each argument.
                separator = "\n" if programs[-1][1] == "printf" else " "
                text = separator.join(printed)
                self._budget.spend(len(text) / 200)
                # Whether `echo` reads escapes depends on the shell.
                texts += [text, unescape_c(text, self._budget)] if "\\" in text else [text]
        self._budget.spend(len(texts) / 4)
        return texts

    def _text_of(self, command: Command) -> str:
        """Its arguments and its input, in lower case."""
        if command not in self._texts:
            texts = [*command.words, *self._input_of(command)]
            self._budget.spend(2 + sum(map(len, texts)) / 100)
            self._texts[command] = " ".join(texts).lower()
        return self._texts[command]
