"""Cuelight's commands in the test's own process, which saves starting a Python. Launchers need a real one."""

import io
import os
import sys
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from subprocess import CompletedProcess
from unittest.mock import patch

from cuelight.__main__ import main


@contextmanager
def at(desk, env=None):
    with patch.dict(os.environ, desk.env | (env or {}), clear=True), chdir(desk.project):
        yield


def run_here(desk, *arguments, input="", env=None):
    """As `desk.run`."""
    output, errors, code = io.StringIO(), io.StringIO(), 0
    keyboard = io.TextIOWrapper(io.BytesIO(input.encode()))
    process = patch.multiple(sys, argv=["cuelight", *arguments], path=list(sys.path), stdin=keyboard)
    with at(desk, env), process, redirect_stdout(output), redirect_stderr(errors):
        try:
            main()
        except SystemExit as ending:
            code = ending.code or 0
    return CompletedProcess(arguments, code, output.getvalue(), errors.getvalue())
