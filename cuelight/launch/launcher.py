"""What every launcher does: find or start the daemon, take a row, and start the agent.

`hooks/launch/interface.py` describes this class as an adapter sees it. The user is waiting for all that
happens here, so this file imports little. The event loop, which is slow to load, comes with `following.py`.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from socket import AF_UNIX, create_server
from socket import socket as Socket
from subprocess import PIPE
from typing import Any, NoReturn

from cuelight import paths
from cuelight.errors import NoDaemon, UserError, remark
from cuelight.files import write_atomically
from cuelight.launch import child
from cuelight.launch.preferences import load_preferences
from cuelight.launch.reservation import PATIENCE, Reservation
from cuelight.protocol import greeting, transport
from hooks.install.definitions import Definitions
from hooks.launch.interface import Agent, Job, Launch, McpServer, Reader
from hooks.plugin import PIPE_VARIABLE
from hooks.registry import adapter_for

MCP_SLACK = 30  # seconds, so that it is our server that ends a wait, and not the agent


class LauncherRun:
    def __init__(
        self,
        kind: str,
        program: str,
        socket: Path | None = None,
        label: str | None = None,
        title: bool = False,
        timeout: int | None = None,
        switches: frozenset[str] = frozenset(),
        progress: bool | None = None,
        mcp: bool | None = None,
    ) -> None:
        """For `progress` and `mcp`, None leaves it to the settings."""
        self.kind, self.program, self.socket = kind, child.find(program), paths.socket_path(socket)
        self.label, self.title, self.switches = label, title and os.isatty(1), switches
        self._timeout, self._progress, self._mcp = timeout, progress, mcp
        self._complaint = ""
        self._remarks: list[str] = []
        self._is_covered = False  # the agent has the screen
        self._started_daemon = False
        self._plugin_listener: Socket | None = None
        self._cleanup = ExitStack()
        self._preferences = load_preferences(self._complain)

    def carry_out(self, run: Callable[[Launch], int]) -> NoReturn:
        """An agent draws over whatever we have said, so that is said again when it has finished."""
        with self._cleanup:
            status = run(self)
        for text in self._remarks if self._is_covered else ():
            remark(text)
        child.exit_like(status)

    def hooks(self, label: str = "") -> Definitions:
        install = adapter_for(self.kind).module("install")
        definitions: Definitions = install.definitions(self.socket, self._timeout, launched=True, label=label)
        return definitions

    @property
    def wants_plans(self) -> bool:
        return self._preferences.progress if self._progress is None else self._progress

    @property
    def mcp_server(self) -> McpServer | None:
        if not (self._preferences.mcp if self._mcp is None else self._mcp):
            return None
        seconds = self._timeout or self._preferences.approval_timeout
        options = ["--launched", "--socket", str(self.socket), "--timeout", str(seconds)]
        return McpServer([*paths.PYTHON, "cuelight", "mcp", *options], seconds + MCP_SLACK)

    @property
    def is_installed(self) -> bool:
        return self._installed_commands() is not None

    @property
    def has_installed_hooks(self) -> bool:
        commands = self._installed_commands() or []
        # On another machine the relay goes by the variable.
        return any(transport.remote_name() or str(self.socket) in command for command in commands)

    def take_row(self, command: str = "", home: str = "") -> dict[str, str]:
        description = greeting.own_description(self.label, command, home)
        terminal = greeting.own_terminal(self._preferences.go_there)
        row = self._reservation = Reservation(self.socket, self.kind, description, terminal)
        try:
            self._reach_daemon()
        except (BlockingIOError, TimeoutError):
            pass  # it is frozen, and the lease keeps trying
        except (UserError, OSError) as error:
            self._do_without_pad(str(error).removesuffix(self._complaint).rstrip(": "))
        if row.refusal:
            self._do_without_pad(row.refusal)
        return os.environ | greeting.lease_variables(row.id, self.socket)

    def explain_row(self, text: str) -> None:
        self._reservation.say("idle", text)

    def open_plugin_pipe(self) -> dict[str, str]:
        try:
            # A socket's path is limited. This short name fits wherever the daemon's socket does.
            path = self.private_folder() / f"{os.getpid()}.sock"
            path.unlink(missing_ok=True)  # a killed launcher had this pid
            self._plugin_listener = create_server(str(path), family=AF_UNIX)
        except OSError as error:
            self.remark(f"the agent gets a second row, because its plugin cannot reach this one: {error}")
            return {}
        self._cleanup.callback(path.unlink, missing_ok=True)
        return {PIPE_VARIABLE: str(path)}

    def start(self, arguments: list[str], environment: dict[str, str] | None = None) -> Agent:
        self._is_covered = os.isatty(1) and os.isatty(2)
        return self._cleanup.enter_context(child.start([self.program, *arguments], environment))

    def follow(self, agent: Agent, *jobs: Job) -> int:
        from cuelight.launch.following import Following

        self._mention_another_version()
        following = Following(self._reservation, self.title, self._do_without_pad)
        return following.beside(agent, jobs, self._plugin_listener)

    def run_task(
        self, arguments: Sequence[str], stdin: int | None = None, reader: Reader | None = None, home: str = ""
    ) -> int:
        command = [self.program, *arguments]
        environment = self.take_row(os.path.basename(self.program), home)
        self._reservation.say("running")
        task = self._cleanup.enter_context(child.start(command, environment, stdin, PIPE if reader else None))

        from cuelight.launch.following import Following

        self._mention_another_version()
        return Following(self._reservation, self.title, self._do_without_pad).task(task, command, reader)

    def remark(self, text: str) -> None:
        self._remarks.append(text)
        if not self._is_covered:
            remark(text)

    def remark_once(self, text: str, about: str) -> None:
        record = paths.state_folder() / f"{self.kind}-hooks-explained"
        with suppress(OSError):  # then it is only said once more
            if not (record.exists() and record.read_bytes() == about.encode()):
                remark(text)
                paths.private(record.parent)
                record.write_bytes(about.encode())

    def private_folder(self) -> Path:
        return paths.private(paths.runtime_folder())

    def plugin(self, files: dict[str, str]) -> Path:
        """Named for its content, so that launches share one and a killed launcher leaves no litter."""
        name = hashlib.sha256(repr(files).encode()).hexdigest()[:16]
        folder = self.private_folder() / f"{self.kind}-plugin-{name}"
        for relative, text in files.items():
            if not (folder / relative).exists():
                write_atomically(folder / relative, text.encode())
        return folder

    def _reach_daemon(self) -> None:
        try:
            self._reservation.open()
        except NoDaemon:
            from cuelight.protocol import client

            self._started_daemon = client.ensure_daemon(self.socket)
            self._reservation.open()

    def _complain(self, about_settings: str) -> None:
        self._complaint = about_settings
        self.remark(about_settings)

    def _do_without_pad(self, reason: str) -> None:
        if (text := f"running without the pad: {reason}") not in self._remarks:
            self.remark(text)

    def _installed_commands(self) -> list[str] | None:
        from cuelight.setup.agent_hooks import installation

        with suppress(UserError, OSError):
            files = adapter_for(self.kind).module("install").files(self.socket)
            each_file = [installation([file]) for file in files]
            if any(each.programs for each in each_file) and not any(each.gone for each in each_file):
                return [command for each in each_file for command in each.commands]
        return None

    def _mention_another_version(self) -> None:
        from cuelight.protocol import client

        if self._reservation.link and not (self._started_daemon or self._reservation.refusal):
            with suppress(UserError):
                if mismatch := client.other_version(client.status(self.socket, PATIENCE)):
                    self.remark(mismatch.line)


def launch_agent(kind: str, arguments: list[str], **options: Any) -> NoReturn:
    run = adapter_for(kind).module("launch").launch
    LauncherRun(kind, kind, **options).carry_out(lambda launch: run(launch, arguments))


def launch_task(kind: str, words: list[str], **options: Any) -> NoReturn:
    prompt, *arguments = words
    run = adapter_for(kind).module("task").run_task
    LauncherRun(kind, kind, **options).carry_out(lambda launch: run(launch, prompt, arguments))


def launch_script(command: list[str], **options: Any) -> NoReturn:
    LauncherRun("script", command[0], **options).carry_out(lambda launch: launch.run_task(command[1:]))
