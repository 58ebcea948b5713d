"""Commands that launch an agent."""

from collections.abc import Awaitable, Callable
from typing import Annotated, NoReturn

from typer import Argument, Option, Typer

from cuelight import paths
from cuelight.cli.options import Label, NoTitle, Passed, Socket, Timeout

app = Typer()


def become(launched: Callable[[], Awaitable[int]]) -> NoReturn:
    import anyio

    from cuelight.launch.child import exit_like

    exit_like(anyio.run(launched))


@app.command()
def codex(
    arguments: Passed = None,
    hooks: Annotated[bool, Option("--hooks", help="Use hooks, not a private app-server.")] = False,
    label: Label = None,
    timeout: Timeout = None,
    no_title: NoTitle = False,
    socket: Socket = None,
) -> None:
    """Run Codex with a row of its own."""
    from cuelight.launch.codex import launch_codex
    from cuelight.launch.launcher import Launch

    launch = Launch("codex", paths.socket_path(socket), label, not no_title, timeout)
    become(lambda: launch_codex(launch, arguments or [], hooks))


@app.command()
def claude(
    arguments: Passed = None,
    label: Label = None,
    timeout: Timeout = None,
    no_title: NoTitle = False,
    socket: Socket = None,
) -> None:
    """Run Claude Code with a row of its own."""
    from cuelight.launch.claude import launch_claude
    from cuelight.launch.launcher import Launch

    launch = Launch("claude", paths.socket_path(socket), label, not no_title, timeout)
    become(lambda: launch_claude(launch, arguments or []))


@app.command()
def codex_exec(
    prompt: Annotated[str, Argument(help="The task, or - to read it from standard input.")],
    arguments: Passed = None,
    label: Label = None,
    socket: Socket = None,
) -> None:
    """Run one Codex task, with a row and Stop."""
    from cuelight.launch.launcher import Launch
    from cuelight.launch.task import run_codex_exec

    become(lambda: run_codex_exec(Launch("codex", paths.socket_path(socket), label), prompt, arguments or []))


@app.command()
def ssh(
    host: Annotated[str, Argument(help="As for ssh: HOST or USER@HOST.")],
    arguments: Passed = None,
    socket: Socket = None,
) -> None:
    """Log in to a host whose agents get rows here."""
    from cuelight.launch.ssh import launch_ssh

    become(lambda: launch_ssh(paths.socket_path(socket), host, arguments or []))


@app.command(context_settings={"ignore_unknown_options": True})
def notify(
    words: Annotated[
        list[str] | None, Argument(metavar="[-- PROGRAM ARGS] JSON", help="Codex adds the JSON.")
    ] = None,
    socket: Socket = None,
) -> None:
    """Be Codex's notify program, and chain another."""
    import os
    import signal
    import subprocess
    from contextlib import suppress

    from hooks.relay import relay

    if not words:
        return
    chained = None
    if len(words) > 1:
        with suppress(OSError):  # first, because the relay leaves at once if the daemon is frozen
            chained = subprocess.Popen(words, stdin=subprocess.DEVNULL)
    with suppress(OSError):
        relay("notify", str(paths.socket_path(socket)), "1", payload=os.fsencode(words[-1]))
    signal.alarm(0)
    if chained:
        chained.wait()
