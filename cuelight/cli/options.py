"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from hooks.options import INPUT, JSON, OUTPUT, PROFILE, SOCKET, TIMEOUT

Socket = Annotated[Path | None, SOCKET.for_typer()]
Timeout = Annotated[int | None, TIMEOUT.for_typer()]
Json = Annotated[bool, JSON.for_typer()]
ProfileName = Annotated[str | None, PROFILE.for_typer()]
Input = Annotated[str | None, INPUT.for_typer()]
Output = Annotated[str | None, OUTPUT.for_typer()]
