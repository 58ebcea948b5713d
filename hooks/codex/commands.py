"""`cuelight codex-exec` and `cuelight notify`."""

import os
from contextlib import suppress
from typing import Annotated

from typer import Argument, Typer

from hooks.launch.interface import Wiring
from hooks.launch.options import Label, Mcp, Passed, Plans, Socket


def add_commands(app: Typer, wiring: Wiring) -> None:
    @app.command()
    def codex_exec(
        prompt: Annotated[str, Argument(help="The task, or - to read it from standard input.")],
        arguments: Passed = None,
        label: Label = None,
        progress: Plans = None,
        mcp: Mcp = None,
        socket: Socket = None,
    ) -> None:
        """Run one Codex task, with a row and Stop."""
        words = [prompt, *(arguments or [])]
        wiring.become_task("codex", words, socket=socket, label=label, progress=progress, mcp=mcp)

    @app.command(context_settings={"ignore_unknown_options": True})
    def notify(
        words: Annotated[
            list[str] | None, Argument(metavar="[-- PROGRAM ARGS] JSON", help="Codex adds the JSON.")
        ] = None,
        socket: Socket = None,
    ) -> None:
        """Be Codex's notify program, and chain another."""
        if words:
            _notify(words, str(wiring.socket_path(socket)))


def _notify(words: list[str], socket: str) -> None:
    import signal
    import subprocess

    from hooks.codex.notify import payload_for
    from hooks.relay import relay

    chained = None
    if len(words) > 1:
        with suppress(OSError):  # first, because the relay leaves at once if the daemon is frozen
            chained = subprocess.Popen(words, stdin=subprocess.DEVNULL)
    if payload := payload_for(os.fsencode(words[-1])):
        with suppress(OSError):
            relay("codex", socket, "auto", payload=payload)
    signal.alarm(0)
    if chained:
        chained.wait()
