"""Failures that the user can mend, each reported as one line."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hooks.errors import AgentError
from scenes.words.text import one_line
from surface.errors import FileError, MidiError, NoSuchPort


def remark(text: str) -> None:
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


@contextmanager
def failures_as_one_line() -> Iterator[None]:
    """Around a whole command. Any other exception is a fault of ours, and keeps its traceback."""
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as raised:
        error: BaseException = raised
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if not isinstance(error, UserError | AgentError | FileError | MidiError | NoSuchPort | OSError):
            raise
        if isinstance(error, OSError) and error.filename:
            remark(f"{os.fsdecode(error.filename)}: {error.strerror}")
        else:
            remark(str(error))
        sys.exit(getattr(error, "exit_code", 1))
