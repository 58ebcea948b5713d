"""Failures that the user can mend, each reported as one line."""

import os
import sys
from contextlib import suppress

from hooks.errors import AgentError
from scenes.words.text import one_line
from surface.errors import FileError, MidiError, NoSuchPort


def remark(text: str) -> None:
    if sys.stderr:  # If that is closed, `print` would use standard output.
        with suppress(OSError):
            print(f"cuelight: {one_line(text, 1000)}", file=sys.stderr, flush=True)


class UserError(Exception):
    exit_code = 1


class UsageError(UserError):
    exit_code = 2


class NoDaemon(UserError):
    pass


class NoAnswer(UserError):
    pass


class AlreadyRunning(UserError):
    exit_code = 3


class NoSuchProgram(UserError):
    exit_code = 127


_EXPECTED = (UserError, AgentError, FileError, MidiError, NoSuchPort, OSError)


def exit_if_expected(raised: BaseException) -> None:
    """For what has ended a command. Any other exception is a fault of ours, and keeps its traceback."""
    if isinstance(raised, KeyboardInterrupt):
        sys.exit(130)
    if isinstance(raised, BrokenPipeError):  # Whoever read our output has had enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(1)
    if isinstance(error := _first(raised), _EXPECTED):
        remark(in_one_line(error))
        sys.exit(getattr(error, "exit_code", 1))


def in_one_line(raised: BaseException) -> str:
    if isinstance(error := _first(raised), OSError) and error.filename:
        return f"{os.fsdecode(error.filename)}: {error.strerror}"
    return str(error) if isinstance(error, _EXPECTED) else repr(error)


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
