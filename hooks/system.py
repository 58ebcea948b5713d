"""This machine's clock, processes and files. Decoders and routers reach them only through a `System`."""

import os
import stat
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from threading import Thread

import psutil

from hooks.decoding.clock import Clock
from hooks.processes import TTY_PATHS, shares_terminal, tty_of
from hooks.requests.links import real_path


class System(Clock):
    real_path = staticmethod(real_path)
    shares_terminal = staticmethod(shares_terminal)

    def process(self, pid: int) -> psutil.Process | None:
        with suppress(psutil.Error):
            return psutil.Process(pid)
        return None

    def tty_of(self, process: psutil.Process) -> str | None:
        with suppress(psutil.Error):
            return tty_of(process)
        return None

    def pids(self) -> set[int]:
        return set(psutil.pids())

    def written_by(self, pid: int) -> int | None:
        """How many bytes a process has written, if it reads and writes a terminal. Only Linux says."""
        with suppress(OSError, AttributeError, psutil.Error):
            if all(os.readlink(f"/proc/{pid}/fd/{each}").startswith(TTY_PATHS) for each in (0, 1)):
                return int(psutil.Process(pid).io_counters().write_chars)
        return None

    def start_thread(self, job: Callable[[], None]) -> None:
        Thread(target=job, daemon=True).start()

    def read_tail(self, path: str, size: int) -> bytes:
        """The end of a file, or nothing."""
        with suppress(OSError, ValueError):
            descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # Opening a pipe would otherwise wait.
            try:
                facts = os.fstat(descriptor)
                if stat.S_ISREG(facts.st_mode):
                    return os.pread(descriptor, min(size, facts.st_size), max(0, facts.st_size - size))
            finally:
                os.close(descriptor)
        return b""

    def stamp_of(self, path: str) -> tuple[int, int]:
        """It changes when the file does, and is greater for one that was written later."""
        with suppress(OSError, ValueError):
            facts = os.stat(path)
            return facts.st_mtime_ns, facts.st_size
        return 0, 0

    def finds(self, database: str, query: str, *values: str) -> bool:
        """Whether a query of an SQLite file has any answer. It never waits for a lock."""
        import sqlite3  # Few daemons ever need it.

        with suppress(sqlite3.Error, ValueError):
            address = f"{Path(database).as_uri()}?mode=ro"
            with closing(sqlite3.connect(address, timeout=0, uri=True)) as connection:
                return connection.execute(query, values).fetchone() is not None
        return False
