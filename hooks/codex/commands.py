"""`cuelight notify`."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from hooks.options import SOCKET


def add_commands(app: Typer, socket_path: Callable[[Path | None], Path]) -> None:
    @app.command(context_settings={"ignore_unknown_options": True})
    def notify(
        words: Annotated[
            list[str] | None, Argument(metavar="[-- PROGRAM ARGS] JSON", help="Codex adds the JSON.")
        ] = None,
        socket: Annotated[Path | None, SOCKET.for_typer()] = None,
    ) -> None:
        """Be Codex's notify program, and chain another."""
        if words:
            _notify(words, str(socket_path(socket)))


def _notify(words: list[str], socket: str) -> None:
    import signal
    import subprocess

    from hooks.codex.notify import payload_for
    from hooks.relaying import relay

    chained = None
    if len(words) > 1:
        with suppress(OSError):  # It starts first, because the relay exits at once if the daemon is frozen.
            chained = subprocess.Popen(words, stdin=subprocess.DEVNULL)
    if payload := payload_for(os.fsencode(words[-1])):
        with suppress(OSError):
            relay("codex", socket, "auto", payload=payload)
    signal.alarm(0)
    if chained:
        chained.wait()
