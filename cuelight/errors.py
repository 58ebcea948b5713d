"""Failures that the user can mend, each reported as one line."""

import sys
from contextlib import suppress

from scenes.text import one_line


def remark(text: str) -> None:
    with suppress(OSError):
        print(f"cuelight: {one_line(text, 1000)}", file=sys.stderr, flush=True)


class UserError(Exception):
    exit_code = 1


class NoDaemon(UserError):
    pass


class NoAnswer(UserError):
    pass


class AlreadyRunning(UserError):
    exit_code = 3


class NoSuchProgram(UserError):
    exit_code = 127
