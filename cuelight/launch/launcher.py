"""One run of a launcher. `hooks/launch/interface.py` describes it as an agent's folder sees it.

The user waits for all that happens here, so this file imports little. The event loop, which is slow to
load, comes with `following.py` once the agent has started.
"""

import hashlib
import os
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any, NoReturn

from cuelight import paths
from cuelight.commands.parser import Command, CommandLine
from cuelight.errors import NoSuchProgram, in_one_line
from cuelight.files import write_atomically
from cuelight.launch import child
from cuelight.launch.preferences import load_preferences
from cuelight.launch.remarks import Remarks, remark_once
from cuelight.launch.reservation import Reservation
from cuelight.protocol import greeting
from hooks.install import links
from hooks.install.definitions import Definitions
from hooks.launch.command_line import digest_of, has_option
from hooks.launch.interface import McpServer, Reader, Rowless
from hooks.launch.program import TRAIL_VARIABLE, Program, find_agent
from hooks.launch.proxied import PROXY_VARIABLE, is_behind_proxy
from hooks.options import LABEL, MCP, NO_TITLE, PROGRESS, ROW, SOCKET, TIMEOUT, Option
from hooks.registry import adapter_for

MCP_MARGIN = 30  # seconds, so that it is our server that ends a wait, and not the agent


def launch(command: Command, line: CommandLine) -> NoReturn:
    child.keep_inheritance()
    kind, words, remarks = command.name.removesuffix("-exec"), line.arguments, Remarks()
    if command.runs in ("script", "proxy"):
        kind, name, words = "script" if command.runs == "script" else kind, words[0], words[1:]
        program = Program(child.find(name), [], has_launcher=False)
    else:
        name, program = kind, _find_agent(kind)
    run = LauncherRun(kind, name, program, remarks)
    # To log in, an editor runs the proxy's command in a terminal.
    is_login = command.runs == "proxy" and os.isatty(0)
    if program.has_launcher or is_login or (command.runs != "script" and is_behind_proxy()):
        run.become(words)
    try:
        with run.cleanup:
            run.prepare(line.given)
            if command.runs != "proxy" and (
                command.runs != "agent"
                or not os.isatty(0)
                or has_option(words, *adapter_for(kind).headless_words)
            ):
                run.task = digest_of([name, *words])
            if command.runs == "script":
                status = run.run_task(words)
            elif command.runs == "task":
                status = adapter_for(kind).module("task").run_task(run, words[0], words[1:])
            else:
                run.title = os.isatty(1) and NO_TITLE not in line.given
                status = adapter_for(kind).module("launch").launch(run, words)
    except NoSuchProgram:
        raise
    except Exception as error:  # Whatever has failed, the program runs, and its exit status stands.
        if command.runs == "task" and not run.process:
            raise  # Only its folder knows how to run a task.
        remarks.say_there_is_no_pad(in_one_line(error))
        status = run.process.wait() if run.process else run.become(words)
    remarks.repeat()
    child.exit_like(status)


def _find_agent(name: str) -> Program:
    if program := find_agent(name):
        return program
    raise NoSuchProgram(f"cannot run {name}: {child.find(name)} calls Cuelight, and PATH has no other")


class LauncherRun:
    def __init__(self, kind: str, name: str, program: Program, remarks: Remarks) -> None:
        self._kind, self._name, self._found, self._remarks = kind, name, program, remarks
        self.program, self.cleanup = program.path, ExitStack()
        self.process: Popen[bytes] | None = None
        self.task = ""  # as in `Describe`

    def prepare(self, given: dict[Option, Any]) -> None:
        self._leave_trail(os.getpid())
        links.point()
        self.socket = paths.socket_path(given.get(SOCKET))
        self._files: dict[Path, Callable[[], None]] = {}  # Each has the way to make it again.
        self.label, self.title = given.get(LABEL), False
        self._row = given.get(ROW)
        self.switches = {option.name for option, value in given.items() if value is True}
        settings = load_preferences(self._remarks.say)
        self._timeout, self._go_there = given.get(TIMEOUT), settings.go_there
        self.wants_plans = given.get(PROGRESS, settings.progress)
        seconds = self._timeout or settings.approval_timeout
        mcp = ["mcp", "--launched", "--socket", str(self.socket), "--timeout", str(seconds)]
        server = McpServer([*links.ways().command, *mcp], seconds + MCP_MARGIN)
        self.mcp_server = server if given.get(MCP, settings.mcp) else None

    def hooks(self, label: str = "") -> Definitions:
        install = adapter_for(self._kind).module("install")
        definitions: Definitions = install.definitions(self.socket, self._timeout, launched=True, label=label)
        return definitions

    def take_row(self, home: str = "", command: str = "") -> Reservation:
        description = greeting.own_description(self.label, command, home) | {"task": self.task}
        terminal = greeting.own_terminal(self._go_there)
        row = Reservation(
            self.socket, self._kind, description, terminal, self.title, self._remarks, self._files, self._row
        )
        self.cleanup.callback(row.close_plugin_pipe)
        return row

    def start(self, arguments: list[str], environment: dict[str, str] | None = None) -> Popen[bytes]:
        self._remarks.agent_has_screen = os.isatty(1) and os.isatty(2)
        return self._start(arguments, environment)

    def start_on_pipes(self, arguments: list[str]) -> Popen[bytes]:
        variables = {PROXY_VARIABLE: str(os.getpid()), "CUELIGHT_SOCKET": str(self.socket)}
        return self._start(arguments, os.environ | variables, PIPE, PIPE)

    def follow_rowless(self, agent: Popen[bytes], job: Callable[[Rowless], Awaitable[None]]) -> None:
        from cuelight.launch.rowless import RowlessLauncher

        description = greeting.own_description(self.label, os.path.basename(self._name))
        terminal = greeting.own_terminal(self._go_there)
        RowlessLauncher(self.socket, self._kind, description, terminal, self._remarks, agent).run(job)

    def become(self, arguments: list[str]) -> NoReturn:
        """Runs the program with nothing of ours around it."""
        self._leave_trail(os.getppid())
        child.become(self.program, [self._name, *arguments])

    def run_task(
        self, arguments: list[str], stdin: int | None = None, reader: Reader | None = None, home: str = ""
    ) -> int:
        row, command = self.take_row(home, os.path.basename(self.program)), [self.program, *arguments]
        row.report("running")
        task = self._start(arguments, row.environment, stdin, PIPE if reader else None)
        return row.follow_task(task, command, reader)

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
            make = self._files[folder / relative] = partial(_write_plugin_file, folder, relative, text)
            if not (folder / relative).exists():
                make()
        return folder

    def _start(
        self, arguments: list[str], environment: dict[str, str] | None, *streams: int | None
    ) -> Popen[bytes]:
        self.process = child.start(self.program, [self._name, *arguments], environment, *streams)
        return self.cleanup.enter_context(self.process)

    def _leave_trail(self, parent: int) -> None:
        if self._found.trail:
            os.environ[TRAIL_VARIABLE] = self._found.trail_below(parent)


def _write_plugin_file(folder: Path, relative: str, text: str) -> None:
    paths.remake(folder.parent)
    write_atomically(folder / relative, text.encode())
