"""Reads a command line. A status bar runs this every few seconds, so it loads no library."""

import os

from hooks.options import Option

Value = bool | int | str | list[str]


class Argument:
    def __init__(self, key: str, metavar: str, help: str, is_needed: bool = True) -> None:
        self.key, self.metavar, self.help, self.is_needed = key, metavar, help, is_needed


class CommandLine:
    def __init__(self, given: dict[Option, Value], arguments: list[str], wants_help: bool) -> None:
        self.given, self.wants_help = given, wants_help
        self.arguments = arguments  # For a task, they are the prompt and then the agent's own.


class Command:
    def __init__(
        self,
        name: str,
        runs: str,
        help: str,
        options: list[Option],
        argument: Argument | None = None,
        code_for_anything_else: int | None = None,
    ) -> None:
        """`runs` is "module:function", or for a launcher "agent", "task", "script" or "proxy".

        If its exit codes are answers, help and misuse must have the `code_for_anything_else`.
        """
        self.name, self.runs, self.help, self.options, self.argument = name, runs, help, options, argument
        self.code_for_anything_else = code_for_anything_else
        self.is_launcher = ":" not in runs

    def parse(self, words: list[str]) -> CommandLine:
        """Our options end at `--`, and for a script or a proxy also at its first word.

        An agent's launcher can stand in for it under an alias. So everything is the agent's from the first
        option that is not ours, and so is a `--` after any of its words, or a prompt could become a flag.
        The same goes for a `--` that can only be there to protect the next word.
        """
        given: dict[Option, Value] = {
            each: text for each in self.options if (text := os.getenv(each.variable))
        }
        known = {
            name: each for each in self.options for name in (each.name, each.alias, each.opposite) if name
        }
        rest, is_agent, is_program = list(words), self.runs == "agent", self.runs in ("script", "proxy")
        theirs: list[str] = []
        while rest and rest[0] != "--" and not (theirs and is_program):
            name, equals, value = (word := rest.pop(0)).partition("=")
            if len(word) > 2 and (short := known.get(word[:2])):  # It is as in `-n20` or `-fn 20`.
                rest[:0] = word[:2], "-" * (short.type is bool) + word[2:]
            elif (option := known.get(name)) and option.type is not bool:
                if not (equals or rest):
                    raise self.misuse(f"{name} needs a value")
                given[option] = self._value(option, value if equals else rest.pop(0), given.get(option))
            elif option and not equals:
                given[option] = name != option.opposite
            else:
                theirs.append(word)
                if is_agent and word.startswith("-"):
                    break
                if word == "--help":
                    return CommandLine(given, [], wants_help=True)
                if word.startswith("-") and word != "-":
                    raise self.misuse(f"{name} takes no value" if option else _no_such_option(word, [*known]))
        is_our_separator = rest[:1] == ["--"] and not (theirs and (is_agent or is_program))
        protects = is_agent and len(rest) > 1 and _is_dashed_text(rest[1])
        theirs += rest[1:] if is_our_separator and not protects else rest
        self._check(theirs)
        return CommandLine(given, theirs, wants_help=is_agent and theirs == ["--help"] and "--" not in words)

    def misuse(self, mistake: object) -> Exception:
        from cuelight.errors import UsageError

        error = UsageError(f"{mistake}; see `cuelight {self.name} --help`")
        error.exit_code = self.code_for_anything_else or error.exit_code
        return error

    def _value(self, option: Option, text: str, earlier: Value | None) -> Value:
        if option.type is list:
            return [*earlier, text] if isinstance(earlier, list) else [text]
        if option.type is str:
            return text
        try:
            if option.least <= (number := int(text)) <= (option.most or number):
                return number
        except ValueError:
            pass
        end = f"to {option.most}" if option.most else "up"
        raise self.misuse(f"{option.name} takes a whole number from {option.least} {end}")

    def _check(self, arguments: list[str]) -> None:
        if self.argument and self.argument.is_needed and not arguments:
            raise self.misuse(f"give the {self.argument.key}")
        if not self.is_launcher and (extra := arguments[bool(self.argument) :]):
            raise self.misuse(f"{extra[0]!r} is a word too many")


def _no_such_option(word: str, known: list[str]) -> str:
    from difflib import get_close_matches

    guesses = get_close_matches(word.partition("=")[0], known, n=1, cutoff=0.7)
    return f"there is no option {word}" + "".join(f" (did you mean {each}?)" for each in guesses)


def _is_dashed_text(word: str) -> bool:
    """A word such as "- tidy the list" starts with a dash, but no program could take it for an option."""
    import re

    return bool(re.match(r"(?!--?(\w[^\s=]*(=.*)?)?\Z)-", word, re.DOTALL))
