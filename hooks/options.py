"""Options that an agent's commands share with Cuelight's own."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Socket = Annotated[
    Path | None, Option("--socket", envvar="CUELIGHT_SOCKET", metavar="PATH", help="The daemon's socket.")
]
Label = Annotated[str | None, Option(help="The row's name. By default, this directory's.")]
Passed = Annotated[list[str] | None, Argument(metavar="[-- ARGS]", help="Passed on as they are.")]
