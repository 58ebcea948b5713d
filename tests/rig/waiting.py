"""Waiting for conditions, and for the real parts that a test needs."""

import os
import shutil
import time
from contextlib import suppress
from contextvars import ContextVar
from itertools import count

import pytest

PATIENCE = 30


class _RealTime:
    wait = staticmethod(time.sleep)

    def pause(self, poll, tries):
        time.sleep(poll)


_REAL_TIME = _RealTime()
pacer = ContextVar("pacer", default=_REAL_TIME)  # A virtual desk puts itself here.


def wait(seconds):
    pacer.get().wait(seconds)


def until(condition, patience=PATIENCE, explain=None, poll=0.02):
    deadline, tries = time.monotonic() + patience, count()
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"still false after {patience} s" + (f":\n{explain()}" if explain else ""))
        pacer.get().pause(poll, next(tries))
    return result


def within(seconds, condition):
    """For what may never happen. It returns whether it has."""
    with suppress(AssertionError):
        return until(condition, seconds, poll=0.005)
    return False


def missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(*names):
    search = os.environ["PATH"] + ":/usr/sbin"
    return next(filter(None, (shutil.which(name, path=search) for name in names)), None) or missing(
        f"{names[0]} is not installed"
    )
