"""What every launcher does: find or start the daemon, hold a lease, and keep the title.

`hooks/launch.py` describes this class as an adapter sees it.
"""

import hashlib
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import anyio
from anyio.abc import Process

from cuelight import client, paths
from cuelight.errors import UserError, remark
from cuelight.files import write_atomically
from cuelight.launch import child
from cuelight.launch.lease import Lease
from cuelight.launch.task import run_task
from cuelight.launch.title import titled
from cuelight.settings import Settings, load_settings
from cuelight.whereabouts import own_terminal
from hooks.definitions import Definitions
from hooks.launch import Launch, Reader
from hooks.registry import adapter_for
from scenes.messages import Describe
from surface.errors import FileError

PATIENCE = 0.5  # a daemon that is slow to answer must not keep the agent from starting


@dataclass
class LauncherRun:
    kind: str
    program: str
    socket: Path
    label: str | None
    title: bool = False
    timeout: int | None = None
    switches: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        self.program = child.find(self.program)
        self.title = self.title and os.isatty(1)
        self._complaint = ""
        self._remarks: list[str] = []
        self._is_covered = False  # the agent has the screen
        try:
            self._settings = load_settings()
        except FileError as error:  # the agent runs all the same
            self._settings, self._complaint = Settings(), str(error)
            self.remark(self._complaint)

    async def carry_out(self, run: Callable[[Launch], Awaitable[int]]) -> int:
        """An agent draws over whatever we have said, so that is said again when it has finished."""
        status = await run(self)
        for text in self._remarks if self._is_covered else ():
            remark(text)
        return status

    def hooks(self, label: str = "") -> Definitions:
        return adapter_for(self.kind).definitions(self.socket, self.timeout, launched=True, label=label)

    @asynccontextmanager
    async def lease(self) -> AsyncIterator[Lease]:
        started = False
        try:
            started = client.ensure_daemon(self.socket)
        except (UserError, OSError) as error:
            self.remark(f"running without the pad: {str(error).removesuffix(self._complaint).rstrip(': ')}")
        if not started:
            self._mention_another_version()
        describe = Describe(self.label or Path.cwd().name, str(Path.cwd()))
        lease = Lease(self.socket, self.kind, describe, own_terminal(self._settings.go_there))
        lease.on_refusal = lambda reason: self.remark(f"running without the pad: {reason}")
        with ExitStack() as stack:
            if self.title:
                lease.on_row = stack.enter_context(titled(describe.label))
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(lease.keep)
                with anyio.move_on_after(PATIENCE):  # so that a refusal is on screen before the agent is
                    await lease.has_tried.wait()
                yield lease
                tasks.cancel_scope.cancel()

    async def start(self, arguments: list[str], environment: dict[str, str] | None = None) -> Process:
        self._is_covered = os.isatty(1) and os.isatty(2)
        return await child.start([self.program, *arguments], environment or dict(os.environ))

    async def run_task(
        self, arguments: list[str], stdin: int | None = None, reader: Reader | None = None
    ) -> int:
        async with self.lease() as lease:
            return await run_task(lease, [self.program, *arguments], stdin, reader)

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

    def _mention_another_version(self) -> None:
        with suppress(UserError):
            if mismatch := client.other_version(client.status(self.socket, PATIENCE)):
                self.remark(mismatch.line)
