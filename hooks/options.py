"""An option of a command, and those that several share. A status bar loads this, so it imports nothing."""

LONGEST_WAIT = 86_400  # seconds


class Option:
    def __init__(
        self,
        name: str,
        help: str,
        type: type = bool,
        metavar: str | None = None,
        *,
        key: str = "",
        alias: str = "",
        opposite: str = "",
        variable: str = "",
        least: int = 1,
        most: int | None = LONGEST_WAIT,
    ) -> None:
        """With no `help` it is hidden. Its `type` is bool, int, str, or list if it can be repeated."""
        self.name, self.help, self.type, self.metavar, self.alias = name, help, type, metavar, alias
        self.key = key or name.lstrip("-").replace("-", "_")  # the parameter that takes its value
        self.opposite = opposite  # the flag that turns it off
        self.variable = variable  # It gives the value if the command line does not.
        self.least, self.most = least, most  # for a number

    def for_typer(self) -> object:
        import typer

        names = filter(None, [f"{self.name}/{self.opposite}" if self.opposite else self.name, self.alias])
        least, most = (self.least, self.most) if self.type is int else (None, None)
        return typer.Option(
            *names,
            help=self.help,
            hidden=not self.help,
            metavar=self.metavar,
            envvar=self.variable or None,
            min=least,
            max=most,
        )


LABEL = Option("--label", "The row's name. By default, it is named for the project.", str)
ROW = Option("--row", "The row to take, if it is free.", int, "N", most=256)
TIMEOUT = Option("--approval-timeout", "The longest that a hook waits for a press.", int, "SECONDS")
PROGRESS = Option("--progress", "Turn on the agent's plan tool, to fill pads 5-8.", opposite="--no-progress")
MCP = Option("--mcp", "Give the agent the tools report_progress and ask_user.", opposite="--no-mcp")
NO_TITLE = Option("--no-terminal-title", "Leave the terminal's title alone.")
SOCKET = Option("--socket", "The daemon's socket.", str, "PATH", variable="CUELIGHT_SOCKET")
JSON = Option("--json", "Print JSON.", key="as_json")
PROFILE = Option("--profile", "Use only this profile.", str, "ID|FILE")
INPUT = Option("--input", "The input port: its number or name.", str, "N", key="source")
OUTPUT = Option("--output", "The output port: its number or name.", str, "N", key="sink")
