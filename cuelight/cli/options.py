"""Options that several commands share."""

from typing import Annotated

from typer import Option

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
ProfileName = Annotated[str | None, Option("--profile", metavar="ID|FILE", help="Use only this profile.")]
Input = Annotated[str | None, Option("--input", metavar="N", help="The input port: its number or name.")]
Output = Annotated[str | None, Option("--output", metavar="N", help="The output port: its number or name.")]
