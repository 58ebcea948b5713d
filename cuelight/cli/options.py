"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class Agent(StrEnum):
    CODEX = "codex"
    CLAUDE = "claude"


Socket = Annotated[
    Path | None, Option("--socket", envvar="CUELIGHT_SOCKET", metavar="PATH", help="The daemon's socket.")
]
Label = Annotated[str | None, Option(help="The row's name. By default, this directory's.")]
Timeout = Annotated[
    int | None,
    Option(
        "--approval-timeout",
        min=1,
        max=86_400,
        metavar="SECONDS",
        help="The longest that a hook waits for a press.",
    ),
]
NoTitle = Annotated[bool, Option("--no-terminal-title", help="Leave the terminal's title alone.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Passed = Annotated[list[str] | None, Argument(metavar="[-- ARGS]", help="Passed on as they are.")]
ProfileName = Annotated[str | None, Option("--profile", metavar="ID|FILE", help="Use only this profile.")]
Input = Annotated[str | None, Option("--input", metavar="N", help="The input port: its number or name.")]
Output = Annotated[str | None, Option("--output", metavar="N", help="The output port: its number or name.")]
