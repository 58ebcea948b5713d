"""Options that an agent's commands share with Cuelight's own."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Socket = Annotated[
    Path | None, Option("--socket", envvar="CUELIGHT_SOCKET", metavar="PATH", help="The daemon's socket.")
]
Label = Annotated[str | None, Option(help="The row's name. By default, it is named for the project.")]
Passed = Annotated[list[str] | None, Argument(metavar="[-- ARGS]", help="Passed on as they are.")]
Plans = Annotated[
    bool | None, Option("--progress/--no-progress", help="Turn on the agent's plan tool, to fill pads 5-8.")
]
Mcp = Annotated[
    bool | None, Option("--mcp/--no-mcp", help="Give the agent the tools report_progress and ask_user.")
]
