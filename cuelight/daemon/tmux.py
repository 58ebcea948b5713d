"""Runs a command on a tmux server."""

from subprocess import DEVNULL

import anyio


async def run_tmux(server: str, *arguments: str) -> str:
    """Returns what it prints. Raises OSError, ValueError or CalledProcessError."""
    done = await anyio.run_process(["tmux", "-S", server, *arguments], stdin=DEVNULL)
    return done.stdout.decode(errors="replace").strip()
