"""Commands for agents on other machines and for plugins, and those that agents' folders add."""

import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, NoReturn

from typer import Argument, BadParameter, Typer

from cuelight import paths
from cuelight.cli.options import Socket
from hooks.registry import adapters

app = Typer()


def _run_and_exit(launched: Callable[[], Awaitable[int]]) -> NoReturn:
    import anyio

    from cuelight.launch.child import exit_like

    exit_like(anyio.run(launched))


for _adapter in adapters():
    if _adapter.has("commands"):
        _adapter.module("commands").add_commands(app, paths.socket_path)


@app.command()
def ssh(
    host: Annotated[str, Argument(help="As for ssh: HOST or USER@HOST.")],
    arguments: Annotated[
        list[str] | None, Argument(metavar="[-- ARGS]", help="Passed on as they are.")
    ] = None,
    socket: Socket = None,
) -> None:
    """Log in to a host whose agents get rows here."""
    from cuelight.launch.ssh import launch_ssh

    _run_and_exit(lambda: launch_ssh(paths.socket_path(socket), host, arguments or []))


@app.command()
def share(
    name: Annotated[str, Argument(help="What its rows are called after the @.")],
    path: Annotated[Path, Argument(help="The socket to make, in a folder of its own.")],
    socket: Socket = None,
) -> None:
    """Serve a socket for a container's agents."""
    from cuelight.protocol import sharing

    if not 0 < len(name) <= 64:
        raise BadParameter("give 1 to 64 characters", param_hint="NAME")
    _run_and_exit(lambda: sharing.share(paths.socket_path(socket), name, paths.socket_path(path)))


@app.command(hidden=True)
def follow(kind: str, socket: Path) -> None:
    """Hold the rows of the agent whose installed plugin runs this."""
    from cuelight.launch import plugins
    from cuelight.protocol import greeting

    forwarded = greeting.remote_name() and os.environ.get("CUELIGHT_SOCKET")
    _run_and_exit(lambda: plugins.follow(kind, Path(forwarded or socket)))
