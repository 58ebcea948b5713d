"""Commands that read what the agents have done."""

from typing import Annotated

from typer import Argument, BadParameter, Option, Typer

from cuelight import paths
from cuelight.cli.options import Json, Socket

app = Typer()


@app.command()
def recap(
    since: Annotated[str, Option(metavar="TIME", help="How far back to go, as in 45m, 2h or 7d.")] = "24h",
    as_json: Json = False,
    socket: Socket = None,
) -> None:
    """List the turns, with what needs you first."""
    from cuelight.history import commands

    try:
        seconds = commands.read_seconds(since)
    except ValueError as error:
        raise BadParameter(str(error), param_hint="--since") from None
    commands.print_recap(paths.socket_path(socket), seconds, as_json)


@app.command()
def show(
    which: Annotated[
        str, Argument(metavar="ROW|NAME", help="A row's number, or its name or a part of that.")
    ],
    socket: Socket = None,
) -> None:
    """Print a row's whole result, or its request.

    A result or a failure is then seen, unless an agent has run this.
    """
    from cuelight.history import commands

    commands.print_row(paths.socket_path(socket), which)
