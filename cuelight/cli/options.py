"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hooks.launch.options import LABEL, SOCKET, TIMEOUT

Socket = Annotated[Path | None, SOCKET.for_typer()]
Label = Annotated[str | None, LABEL.for_typer()]
Timeout = Annotated[int | None, TIMEOUT.for_typer()]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
ProfileName = Annotated[str | None, Option("--profile", metavar="ID|FILE", help="Use only this profile.")]
Input = Annotated[str | None, Option("--input", metavar="N", help="The input port: its number or name.")]
Output = Annotated[str | None, Option("--output", metavar="N", help="The output port: its number or name.")]
