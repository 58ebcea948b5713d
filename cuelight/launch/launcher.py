"""One run of a launcher. `hooks/launch/interface.py` describes it as an agent's folder sees it.

The user waits for all that happens here, so this file imports little. The event loop, which is slow to
load, comes with `following.py` once the agent has started.
"""

import hashlib
import os
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any, NoReturn

from cuelight import paths
from cuelight.files import write_atomically
from cuelight.launch import child
from cuelight.launch.commands import Command, CommandLine
from cuelight.launch.preferences import load_preferences
from cuelight.launch.remarks import Remarks, remark_once
from cuelight.launch.reservation import Reservation
from cuelight.protocol import greeting
from hooks.install.definitions import Definitions
from hooks.launch.interface import McpServer, Reader
from hooks.launch.options import LABEL, MCP, NO_TITLE, PROGRESS, SOCKET, TIMEOUT, Option
from hooks.registry import adapter_for

MCP_MARGIN = 30  # seconds, so that it is our server that ends a wait, and not the agent


def launch(command: Command, line: CommandLine) -> NoReturn:
    name, words, remarks = command.name.removesuffix("-exec"), line.arguments, Remarks()
    with ExitStack() as cleanup:
        kind, program = ("script", words[0]) if command.runs == "script" else (name, name)
        run = LauncherRun(kind, program, line.given, remarks, cleanup)
        if command.runs == "script":
            status = run.run_task(words[1:])
        elif command.runs == "task":
            status = adapter_for(kind).module("task").run_task(run, words[0], words[1:])
        else:
            run.title = os.isatty(1) and NO_TITLE not in line.given
            status = adapter_for(kind).module("launch").launch(run, words)
    remarks.repeat()
    child.exit_like(status)


class LauncherRun:
    def __init__(
        self, kind: str, program: str, given: dict[Option, Any], remarks: Remarks, cleanup: ExitStack
    ) -> None:
        self._kind, self._remarks, self._cleanup = kind, remarks, cleanup
        self.program, self.socket = child.find(program), paths.socket_path(given.get(SOCKET))
        self.label, self.title = given.get(LABEL), False
        self.switches = {option.name for option, value in given.items() if value is True}
        settings = load_preferences(remarks.say)
        self._timeout, self._go_there = given.get(TIMEOUT), settings.go_there
        self.wants_plans = given.get(PROGRESS, settings.progress)
        seconds = self._timeout or settings.approval_timeout
        mcp = ["cuelight", "mcp", "--launched", "--socket", str(self.socket), "--timeout", str(seconds)]
        server = McpServer([*paths.PYTHON, *mcp], seconds + MCP_MARGIN)
        self.mcp_server = server if given.get(MCP, settings.mcp) else None

    def hooks(self, label: str = "") -> Definitions:
        install = adapter_for(self._kind).module("install")
        definitions: Definitions = install.definitions(self.socket, self._timeout, launched=True, label=label)
        return definitions

    def take_row(self, home: str = "", command: str = "") -> Reservation:
        description = greeting.own_description(self.label, command, home)
        terminal = greeting.own_terminal(self._go_there)
        row = Reservation(self.socket, self._kind, description, terminal, self.title, self._remarks)
        self._cleanup.callback(row.close_plugin_pipe)
        return row

    def start(self, arguments: list[str], environment: dict[str, str] | None = None) -> Popen[bytes]:
        self._remarks.agent_has_screen = os.isatty(1) and os.isatty(2)
        return self._cleanup.enter_context(child.start([self.program, *arguments], environment))

    def run_task(
        self, arguments: list[str], stdin: int | None = None, reader: Reader | None = None, home: str = ""
    ) -> int:
        row, command = self.take_row(home, os.path.basename(self.program)), [self.program, *arguments]
        row.report("running")
        task = child.start(command, row.environment, stdin, PIPE if reader else None)
        return row.follow_task(self._cleanup.enter_context(task), command, reader)

    def remark(self, text: str, once_for: str | None = None) -> None:
        if once_for is None:
            self._remarks.say(text)
        else:
            remark_once(self._kind, text, once_for)

    def private_folder(self) -> Path:
        return paths.private(paths.runtime_folder())

    def plugin(self, files: dict[str, str]) -> Path:
        """The folder is named for its content, so launches share one and a killed one leaves no litter."""
        name = hashlib.sha256(repr(files).encode()).hexdigest()[:16]
        folder = self.private_folder() / f"{self._kind}-plugin-{name}"
        for relative, text in files.items():
            if not (folder / relative).exists():
                write_atomically(folder / relative, text.encode())
        return folder
