"""The daemon's own log: to a rotated file, and to its terminal."""

import logging
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from cuelight import paths
from cuelight.errors import UserError
from scenes.text import block, one_line


class _Inert(logging.Formatter):
    """Messages can quote agents."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return one_line(super().formatMessage(record), 1000)

    def formatException(self, details: "logging._SysExcInfoType") -> str:
        return block(super().formatException(details), 10_000)


def log_file() -> Path:
    return paths.state_folder() / "daemon.log"


def start_logging(terminal: logging.Handler) -> None:
    logging.raiseExceptions = False  # a full disk or a closed terminal is no reason to stop
    root = logging.getLogger()
    terminal.setFormatter(_Inert("%(message)s"))
    root.addHandler(terminal)
    logging.getLogger("cuelight").setLevel(logging.INFO)
    with suppress(OSError, UserError):
        paths.private(paths.state_folder())
        file = RotatingFileHandler(log_file(), maxBytes=1 << 20, backupCount=1, encoding="utf-8")
        file.setFormatter(_Inert("%(asctime)s %(message)s"))
        root.addHandler(file)
