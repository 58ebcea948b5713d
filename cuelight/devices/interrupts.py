"""For commands that hold a device: every signal that ends them lets them give it back first."""

import asyncio
import signal
from collections.abc import Iterator
from contextlib import contextmanager

import anyio


@contextmanager
def until_interrupted() -> Iterator[anyio.CancelScope]:
    with anyio.CancelScope() as scope:
        for ending in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            asyncio.get_running_loop().add_signal_handler(ending, scope.cancel)
        yield scope
