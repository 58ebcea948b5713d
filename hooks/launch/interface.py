"""What the wiring does for an adapter that launches its agent.

The usual order is `take_row`, `start` and `follow`. The user waits for everything before `start`, so an
adapter imports anyio, msgspec and psutil only inside its jobs.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NoReturn, Protocol

if TYPE_CHECKING:
    from asyncio import StreamReader

    from hooks.install.definitions import Definitions
    from hooks.sessions.feed import Observed
    from scenes.messages import News, Report, Source


class RowHolder(Protocol):
    """A launcher's lease. It keeps the row, and tells a new daemon all that the old one knew."""

    def say(self, news: News | Observed, source: Source | None = None) -> None: ...

    def cover(self, session: str) -> None:
        """We report this conversation ourselves, so its hooks are to be let through."""

    def uncover(self, session: str) -> None:
        """We no longer do, so its hooks count again."""

    @property
    def conversation(self) -> str:
        """The id of the one that hooks have put in this row, or nothing."""

    def show_row(self, on_screen: bool) -> None:
        """Whether the terminal's title may name the row."""


# Reads a task's output to its end, and returns what that said of the result.
Reader = Callable[["StreamReader", RowHolder], Awaitable["Report | None"]]
# Runs beside the agent, and is cancelled when that ends.
Job = Callable[[RowHolder], Coroutine[None, None, None]]


class Agent(Protocol):
    """The process that a launcher has started."""

    pid: int

    def wait(self) -> int:
        """Returns its exit status. This is for a command that has no row; see `Launch.follow`."""

    async def ending(self) -> int: ...


class McpServer(NamedTuple):
    """Cuelight's own, for the agent to start. It needs the variables that the lease gives the agent."""

    command: list[str]
    timeout: int  # the seconds that the agent must allow for one call


class Launch(Protocol):
    """One run of a launcher."""

    socket: Path
    label: str | None
    title: bool  # we keep the terminal's title, so the agent should leave it alone
    switches: frozenset[str]  # those of the adapter's that were given

    @property
    def program(self) -> str:
        """The path of the agent."""

    @property
    def wants_plans(self) -> bool:
        """Whether to turn on the agent's tools for keeping a plan."""

    @property
    def mcp_server(self) -> McpServer | None:
        """None unless it is wanted."""

    def hooks(self, label: str = "") -> Definitions: ...

    @property
    def is_installed(self) -> bool:
        """Whether what `install` wrote is there, and can run."""

    @property
    def has_installed_hooks(self) -> bool:
        """Whether, beyond that, its hooks would reach our daemon."""

    def take_row(self, *, home: str = "") -> dict[str, str]:
        """Returns an environment with which the agent's hooks can be traced to the row.

        It starts the daemon if need be, and the agent runs even if there can be none. `home` is the
        directory that the agent will work in, if that is not ours.
        """

    def explain_row(self, text: str) -> None:
        """Shows this beside the row, while that is still idle."""

    def open_plugin_pipe(self) -> dict[str, str]:
        """Has `follow` run the agent's plugin decoder. Returns the variables that the plugin needs."""

    def start(self, arguments: list[str], environment: dict[str, str] | None = None) -> Agent:
        """Starts the agent in our terminal."""

    def follow(self, agent: Agent, *jobs: Job) -> int:
        """Keeps the row until the agent ends, and returns its exit status."""

    def run_task(
        self, arguments: list[str], stdin: int | None = None, reader: Reader | None = None, home: str = ""
    ) -> int:
        """Takes a row, and runs the agent to its end with Stop and its result."""

    def remark(self, text: str) -> None: ...

    def remark_once(self, text: str, about: str) -> None:
        """Not again, in any later run, until `about` has changed."""

    def private_folder(self) -> Path:
        """For sockets and the like. This and the next raise OSError."""

    def plugin(self, files: dict[str, str]) -> Path:
        """A folder that holds these texts, by relative path."""


class Wiring(NamedTuple):
    """For an adapter's own commands."""

    socket_path: Callable[[Path | None], Path]
    # Takes the kind, a list of the prompt and the agent's arguments, and by name `socket`, `label`,
    # `progress` and `mcp`. It leads to the adapter's `run_task`, and exits as the agent has.
    become_task: Callable[..., NoReturn]
