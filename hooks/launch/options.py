"""The options of the launchers. Their parser reads this table, and so does typer, for help and completion."""

from pathlib import Path
from typing import Any, NamedTuple

from hooks.install.definitions import LONGEST_WAIT


class Option(NamedTuple):
    name: str
    help: str
    type: type = bool
    metavar: str | None = None
    opposite: str = ""  # the flag that turns it off
    variable: str | None = None  # gives the value if the command line does not
    most: int = LONGEST_WAIT  # for a number

    def for_typer(self) -> Any:
        import typer  # A launch must not wait for this.

        names = f"{self.name}/{self.opposite}" if self.opposite else self.name
        least, most = (1, self.most) if self.type is int else (None, None)
        return typer.Option(
            names, help=self.help, metavar=self.metavar, envvar=self.variable, min=least, max=most
        )


LABEL = Option("--label", "The row's name. By default, it is named for the project.", str)
ROW = Option("--row", "The row to take, if it is free.", int, "N", most=256)
TIMEOUT = Option("--approval-timeout", "The longest that a hook waits for a press.", int, "SECONDS")
PROGRESS = Option("--progress", "Turn on the agent's plan tool, to fill pads 5-8.", opposite="--no-progress")
MCP = Option("--mcp", "Give the agent the tools report_progress and ask_user.", opposite="--no-mcp")
NO_TITLE = Option("--no-terminal-title", "Leave the terminal's title alone.")
SOCKET = Option("--socket", "The daemon's socket.", Path, "PATH", variable="CUELIGHT_SOCKET")
