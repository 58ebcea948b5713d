"""All that Cuelight needs to know of one kind of agent: how to launch, install into, follow and check it.

An agent's `adapter.py` subclasses `Adapter`, and names one instance `ADAPTER`. Every command loads that
file, even `--help`, so it imports the rest of its folder only inside the methods that need it.

The defaults suit an agent whose hooks send JSON as `payload.py` describes, and are listed in a JSON file
as `definitions.py` writes them.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hooks.definitions import LONGEST_WAIT, Definitions, definitions

if TYPE_CHECKING:
    import psutil
    from typer import Typer

    from hooks.agent_process import AgentProcess
    from hooks.checks import Check, Examination
    from hooks.feed import ServerFeed
    from hooks.launch import Launch, Wiring
    from hooks.payload import Hearsay, Payload
    from hooks.relay_context import RelayContext
    from hooks.session import HookSession, Say
    from scenes.rows import Row


class Adapter(ABC):
    kind: str  # the name of its folder, its program and its launcher
    title: str  # what people call it
    events: tuple[str, ...]  # the hooks that we ask for
    own_events: tuple[str, ...] = ()  # those that our own code inside the agent sends as well
    longest_wait = LONGEST_WAIT  # seconds that it lets a hook take
    switches: dict[str, str] = {}  # further options of its launcher, with their help
    other_relay_kinds: tuple[str, ...] = ()  # for its programs that are not hooks, but use the relay
    service_variables: tuple[str, ...] = ()  # those that a login service must be given
    is_lenient = False  # it reads a hooks file that repeats a key, is UTF-16, or has bytes that are not text
    after_install = ""  # what to tell the user
    reinstalling_gains = ""  # over the hooks of the first release

    def definitions(
        self, socket: Path, limit: int | None = None, launched: bool = False, label: str = ""
    ) -> Definitions:
        return definitions(self, socket, limit, launched, label)

    # Launching

    @abstractmethod
    async def launch(self, launch: Launch, arguments: list[str]) -> int:
        """Runs the agent with a row, and returns its exit status."""

    def add_commands(self, app: Typer, wiring: Wiring) -> None:
        """Any that it has beside its launcher."""
        return

    # Installing

    @abstractmethod
    def hooks_file(self) -> Path:
        """The user's file that `install` edits."""

    def with_hooks(self, text: str, wanted: Definitions) -> str:
        """This and the next two raise AgentError for a text that the agent could not read."""
        from hooks.install import refuse_repeated_keys, with_hooks

        if not self.is_lenient:
            refuse_repeated_keys(text)
        return with_hooks(text, wanted)

    def without_hooks(self, text: str) -> str:
        from hooks.install import refuse_repeated_keys, without_hooks

        if not self.is_lenient:
            refuse_repeated_keys(text)
        return without_hooks(text)

    def installed_commands(self, text: str) -> list[str]:
        from hooks.install import our_commands

        return our_commands(text)

    # Following

    def decoder(self, relay_kind: str) -> Callable[[bytes], Payload | Hearsay | None]:
        """It may run in another process, so it must be a plain function that abridges what it returns."""
        from hooks.payload import read_payload

        return read_payload

    def claimed_pid(self, context: RelayContext) -> int | None:
        """For an agent that names its process to its hooks, and runs one conversation at a time in it."""
        return None

    def find_process(self, context: RelayContext, relay: psutil.Process | None) -> AgentProcess:
        """`relay` is None unless it is certain to run on this machine."""
        from hooks.agent_process import find_by_name

        return find_by_name(self.kind, context, relay)

    def process_class(self) -> type[AgentProcess]:
        """For going on with a process that an earlier daemon has found."""
        from hooks.agent_process import AgentProcess

        return AgentProcess

    @abstractmethod
    def open_session(self, say: Say, row: Row | None) -> HookSession:
        """`row` is the one that the conversation has already, from a launcher or an earlier daemon."""

    def load(self) -> None:
        """Imports what following it takes. The daemon does this in a turn of its own."""
        self.process_class()
        self.open_session(lambda news, source: None, None)

    def shared_feed(self) -> ServerFeed | None:
        """For an agent with a server that the daemon can follow with no launcher and no hooks.

        Its switch in the settings and its state in the status are both named `shared_KIND`.
        """
        return None

    # Checking

    def check_version(self, version: str) -> Check:
        from hooks.checks import Check

        return Check(self.kind, "ok", version)

    def check(self, examination: Examination) -> Iterator[Check]:
        """Whatever `doctor` should look at beyond the program and its installed hooks.

        A check that is named "KIND hooks" takes the place of the usual one.
        """
        yield from ()
