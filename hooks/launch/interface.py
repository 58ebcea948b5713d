"""What the wiring does for an adapter that launches its agent.

The usual order is `take_row`, `start` and `Row.follow`. The user waits for everything before `start`, so an
adapter imports anyio, msgspec and psutil only inside its jobs.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from subprocess import Popen
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from asyncio import StreamReader

    from hooks.install.definitions import Definitions
    from hooks.sessions.feed import Observed
    from hooks.signs import Signs
    from scenes.messages import Describe, End, News, Report, Source


class Looks(Protocol):
    async def wait(self, signs: Signs | None) -> None:
        """Returns when another look is worth while, and at most four times a second.

        That is for a few seconds after one of the `signs`, or a change of the row's conversation. With None,
        it is always.
        """


class RowHolder(Protocol):
    """A launcher's lease. It keeps the row, and tells a new daemon all that the old one knew."""

    id: str  # It names the row while that has no conversation.
    is_attached: bool  # Its terminal hears conversations from a server that others can share.

    def say(self, news: News | Observed, source: Source | None = None) -> None: ...

    def note_first_word(self) -> None:
        """The agent has been heard from. A conversation that comes to the row counts as that by itself."""

    def cover(self, session: str) -> None:
        """We report this conversation ourselves, so its hooks are to be let through."""

    def uncover(self, session: str) -> None:
        """We no longer do, so its hooks count again."""

    @property
    def conversation(self) -> str:
        """The id of the conversation that hooks have put in this row, or nothing."""

    def looks(self) -> Looks:
        """For one job that follows its agent's files."""

    def show_row(self, on_screen: bool) -> None:
        """Sets whether the terminal's title may name the row."""

    def another(self) -> RowHolder:
        """For a further row of the same terminal, which is there only while somebody awaits its `keep`."""

    @property
    def is_connected(self) -> bool: ...

    async def keep(self) -> None: ...

    async def end(self, end: End) -> None: ...


# Reads a task's output to its end, and returns what that said of the result.
Reader = Callable[["StreamReader", RowHolder], Awaitable["Report | None"]]
# Runs beside the agent, and is cancelled when that ends.
Job = Callable[[RowHolder], Coroutine[None, None, None]]


class McpServer(NamedTuple):
    """Cuelight's own, for the agent to start. It needs the variables that the lease gives the agent."""

    command: list[str]
    timeout: int  # the seconds that the agent must allow for one call


class Row(Protocol):
    environment: dict[str, str]  # With this, the agent's hooks can be traced to the row.

    def report(self, state: str, message: str = "") -> None:
        """Sets the row before the agent starts."""

    def explain_silence(self, reason: str) -> None:
        """A row says that it is unheard until its agent first speaks. This says why, if that is known."""

    def open_plugin_pipe(self) -> None:
        """Has `follow` run the agent's plugin decoder, and adds the way to it to `environment`."""

    def follow(self, agent: Popen[bytes], *jobs: Job) -> int:
        """Keeps the row until the agent ends, and returns its exit status."""


class Rowless(Protocol):
    """A launcher whose agent has no row of its own, but one for each of its conversations."""

    def open_row(self, describe: Describe) -> RowHolder:
        """It is kept until it is closed. What `describe` leaves out is the launcher's."""

    def close_row(self, row: RowHolder, end: End) -> None: ...

    async def wait(self) -> End:
        """Returns how the agent has ended."""

    def complain(self, trouble: str) -> None:
        """Says it once, on standard error."""


class Launch(Protocol):
    """One run of a launcher."""

    program: str  # the path of the agent
    socket: Path
    label: str | None
    title: bool  # We keep the terminal's title, so the agent should leave it alone.
    switches: set[str]  # the flags that were given
    wants_plans: bool  # The agent's tools for keeping a plan are to be turned on.
    mcp_server: McpServer | None  # if it is wanted

    def hooks(self, label: str = "") -> Definitions: ...

    def take_row(self, home: str = "") -> Row:
        """Starts the daemon if need be. `home` is where the agent will work, if that is not here."""

    def start(self, arguments: list[str], environment: dict[str, str] | None = None) -> Popen[bytes]:
        """Starts the agent in our terminal."""

    def start_on_pipes(self, arguments: list[str]) -> Popen[bytes]:
        """Starts an agent that we are to be the proxy of. Its hooks and plugins then give it no row."""

    def follow_rowless(self, agent: Popen[bytes], job: Callable[[Rowless], Awaitable[None]]) -> None:
        """Starts the daemon if need be, and runs the job to its end."""

    def run_task(
        self, arguments: list[str], stdin: int | None = None, reader: Reader | None = None, home: str = ""
    ) -> int:
        """Takes a row, and runs the agent to its end with Stop and its result."""

    def remark(self, text: str, once_for: str | None = None) -> None:
        """With `once_for`, no later run says it again until that value has changed."""

    def private_folder(self) -> Path:
        """Returns a folder for sockets and the like. This and the next raise OSError."""

    def plugin(self, files: dict[str, str]) -> Path:
        """Returns a folder that holds these texts, by relative path."""
