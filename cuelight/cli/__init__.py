"""Help, completion and the rare commands. These import what they need when they run."""

from typing import Annotated

import typer

from cuelight import __version__
from cuelight.cli import agents, board, declared, devices, setup
from cuelight.cli.by_task import CommandsByTask

app = typer.Typer(
    cls=CommandsByTask, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)
for commands in board, declared, agents, setup, devices:
    app.add_typer(commands.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"cuelight {__version__}")
        raise typer.Exit


@app.callback()
def cuelight(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Coding agents on a Launchpad: see who waits, answer with one press."""
