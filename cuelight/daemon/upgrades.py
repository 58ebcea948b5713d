"""Keeps agents in reach through an upgrade that moves Cuelight, such as one to another Python."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from subprocess import DEVNULL, CalledProcessError

import anyio

from cuelight.settings import load_settings
from hooks.install import links
from hooks.signs import Signs
from surface.errors import FileError

log = logging.getLogger("cuelight")

RETRY = 2.0  # seconds between two tries of an install that may be half done


def signs_of_upgrade() -> Signs | None:
    """Once our files have gone, we keep trying the new ones."""
    return None if links.has_moved() else Signs.in_files(*links.files())


async def follow_upgrades(beat: Callable[[], Awaitable[None]], restart: Callable[[], None]) -> None:
    links.point()
    while True:
        await beat()
        if not links.has_moved():
            links.mend()
            continue
        with suppress(OSError, CalledProcessError, FileError):
            # Any command of the new Cuelight mends the links, and shows that it is ready.
            await anyio.run_process([*links.own_command(), "--version"], stdin=DEVNULL, cwd="/")
            load_settings()  # No new daemon would start with a broken file.
            if links.has_moved():
                log.warning("Cuelight has been upgraded, and this daemon's files have gone; restarting")
                restart()
        await anyio.sleep(RETRY)
