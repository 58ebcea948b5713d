"""The daemon's own log: to a rotated file, and to its terminal."""

import asyncio
import errno
import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

from cuelight import paths
from cuelight.errors import UserError
from cuelight.outlet import Outlet
from scenes.words.masking import masked
from scenes.words.text import block, one_line
from surface.clock import now

LAST_WORDS_TIMEOUT = 1.0
QUIET_SECONDS = 10
MOST_REPEATS, MOST_WARNINGS = 5, 100  # in QUIET_SECONDS


class _Inert(logging.Formatter):
    """Messages can quote agents."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return masked(one_line(super().formatMessage(record), 1000))

    def formatException(self, details: "logging._SysExcInfoType") -> str:
        return masked(block(super().formatException(details), 10_000))


class _Unrepeated(logging.Filter):
    """A client that is refused a thousand times a second costs a few lines."""

    def __init__(self) -> None:
        super().__init__()
        self._recent = Counter[str]()
        self._since = now()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        if now() > self._since + QUIET_SECONDS:
            self._recent, self._since = Counter(), now()
        text = record.getMessage()
        if self._recent[text] >= MOST_REPEATS or self._recent.total() >= MOST_WARNINGS:
            return False
        self._recent[text] += 1
        return True


def reopen_log() -> None:
    """For when its file has been removed."""
    for handler in logging.getLogger().handlers:
        if isinstance(handler, RotatingFileHandler):
            paths.private(paths.state_folder())
            if removed := handler.setStream(handler._open()):
                removed.close()


@contextmanager
def to_standard_error() -> Iterator[logging.Handler]:
    outlet = Outlet(2)
    try:
        yield logging.StreamHandler(outlet)
    finally:
        outlet.close(LAST_WORDS_TIMEOUT)


def report_loop_error(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    error = context.get("exception")
    if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
        logging.getLogger("cuelight").warning("A connection must wait: %s", error.strerror)
    else:
        loop.default_exception_handler(context)


def log_file() -> Path:
    return paths.state_folder() / "daemon.log"


def start_logging(terminal: logging.Handler) -> None:
    logging.raiseExceptions = False  # A full disk or a closed terminal is no reason to stop.
    root = logging.getLogger()
    terminal.setFormatter(_Inert("%(message)s"))
    root.addHandler(terminal)
    logging.getLogger("cuelight").setLevel(logging.INFO)
    logging.getLogger("cuelight").addFilter(_Unrepeated())
    with suppress(OSError, UserError):
        paths.private(paths.state_folder())
        file = RotatingFileHandler(log_file(), maxBytes=1 << 20, backupCount=1, encoding="utf-8")
        file.setFormatter(_Inert("%(asctime)s %(message)s"))
        root.addHandler(file)
