"""All that Cuelight needs to know of one kind of agent: how to launch, install into, follow and check it.

An agent's `adapter.py` subclasses `Adapter`, and names one instance `ADAPTER`. Every command loads that
file, even `--help`, so it imports the rest of its folder only inside the methods that need it.

The defaults suit an agent whose hooks send JSON as `payload.py` describes, and are listed in a JSON file
as `definitions.py` writes them. One that loads a plugin instead has a `plugin_session`, and `files`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hooks.install.definitions import LONGEST_WAIT, Definitions, definitions

if TYPE_CHECKING:
    import psutil
    from typer import Typer

    from hooks.decoding.payload import Hearsay, Payload
    from hooks.decoding.relay_context import RelayContext
    from hooks.install.checks import Check, Examination
    from hooks.install.files import InstalledFile
    from hooks.launch.interface import Launch, Wiring
    from hooks.plugin.session import PluginSession
    from hooks.routing.agent_process import AgentProcess
    from hooks.sessions.feed import ServerFeed
    from hooks.sessions.hook_session import HookSession, Say
    from scenes.rows import Row


class Adapter(ABC):
    kind: str  # the name of its folder, its program and its launcher
    title: str  # what people call it
    is_experimental = False  # its makers say so of the interface that we use
    tested_with = ""  # a version; `doctor` remarks on an earlier one, or another major one
    events: tuple[str, ...] = ()  # the hooks that we ask for
    takes_hooks_for_one_run = True  # if not, the installed ones serve its launcher too
    own_events: tuple[str, ...] = ()  # those that our own code inside the agent sends as well
    longest_wait = LONGEST_WAIT  # seconds that it lets a hook take
    switches: dict[str, str] = {}  # further options of its launcher, with their help
    has_task = False  # it also has a launcher for one headless task
    other_relay_kinds: tuple[str, ...] = ()  # for its programs that are not hooks, but use the relay
    service_variables: tuple[str, ...] = ()  # those that a login service must be given
    shell_variables: tuple[str, ...] = ()  # those that it sets for the commands that it runs
    is_lenient = False  # it reads a hooks file that repeats a key, is UTF-16, or has bytes that are not text
    after_install = ""  # what to tell the user
    reinstalling_gains = ""  # over the hooks of the first release

    def definitions(
        self, socket: Path, limit: int | None = None, launched: bool = False, label: str = ""
    ) -> Definitions:
        return definitions(self, socket, limit, launched, label)

    # Launching

    @abstractmethod
    def launch(self, launch: Launch, arguments: list[str]) -> int:
        """Runs the agent with a row, and returns its exit status."""

    def run_task(self, launch: Launch, prompt: str, arguments: list[str]) -> int:
        """For one with `has_task`, whose `add_commands` adds KIND-exec. Returns the exit status."""
        raise NotImplementedError

    def add_commands(self, app: Typer, wiring: Wiring) -> None:
        """Any that it has beside its launcher."""
        return

    # Installing

    def files(self, socket: Path, limit: int | None = None) -> list[InstalledFile]:
        """Those that `install` writes."""
        from hooks.install.files import SharedFile

        return [SharedFile(self.hooks_file(), self.definitions(socket, limit), self.is_lenient)]

    def hooks_file(self) -> Path:
        """The user's file that holds hooks, for the usual `files`."""
        raise NotImplementedError

    # Following

    def decoder(self, relay_kind: str) -> Callable[[bytes], Payload | Hearsay | None]:
        """It may run in another process, so it must be a plain function that abridges what it returns."""
        from hooks.decoding.payload import read_payload

        return read_payload

    def claimed_pid(self, context: RelayContext) -> int | None:
        """For an agent that names its process to its hooks, and runs one conversation at a time in it."""
        return None

    def find_process(self, context: RelayContext, relay: psutil.Process | None) -> AgentProcess:
        """`relay` is None unless it is certain to run on this machine."""
        from hooks.routing.agent_process import find_by_name

        return find_by_name(self.kind, context, relay)

    def process_class(self) -> type[AgentProcess]:
        """For going on with a process that an earlier daemon has found."""
        from hooks.routing.agent_process import AgentProcess

        return AgentProcess

    def open_session(self, say: Say, row: Row | None) -> HookSession:
        """For one with `events`. `row` is any that the conversation has from a launcher or earlier daemon."""
        raise NotImplementedError

    def plugin_session(self) -> type[PluginSession]:
        """For one that loads a plugin."""
        raise NotImplementedError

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
        from hooks.install.checks import Check, version_in

        found, tested = version_in(version), version_in(self.tested_with)
        version = version.partition("\n")[0] + (" (experimental)" if self.is_experimental else "")
        if tested and (found < tested or found[0] != tested[0]):
            return Check(self.kind, "note", version, f"Cuelight is tested with {self.tested_with}")
        return Check(self.kind, "ok", version)

    def check(self, examination: Examination) -> Iterator[Check]:
        """Whatever `doctor` should look at beyond the program and its installed hooks.

        A check that is named "KIND hooks" takes the place of the usual one.
        """
        yield from ()
