"""The command line. Commands import what they need when they run, so that `--help` stays quick."""

import sys
from typing import Annotated

import typer

from cuelight import __version__
from cuelight.cli import agents, board, devices, history, launchers, scripts, setup
from cuelight.cli.by_task import CommandsByTask

app = typer.Typer(
    cls=CommandsByTask, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)
for commands in board, history, launchers, agents, scripts, setup, devices:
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


def run() -> None:
    try:
        app(prog_name="cuelight")
    except SystemExit as ending:
        misused_ask = sys.argv[1:2] == ["ask"] and ending.code not in (0, 1)
        sys.exit(scripts.NO_ANSWER if misused_ask else ending.code)
