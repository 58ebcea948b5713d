"""What every launcher does: find or start the daemon, hold a lease, and keep the title."""

import os
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import anyio

from cuelight import client
from cuelight.errors import UserError, remark
from cuelight.launch import terminal
from cuelight.launch.lease import Lease
from cuelight.settings import Settings, load_settings
from hooks.definitions import Definitions, definitions
from scenes.messages import Describe
from surface.errors import FileError

VERSION_PATIENCE = 0.5


@dataclass
class Launch:
    kind: str
    socket: Path
    label: str | None
    title: bool = False
    timeout: int | None = None

    def __post_init__(self) -> None:
        self.title = self.title and os.isatty(1)
        self._complaint = ""
        try:
            self._settings = load_settings()
        except FileError as error:  # the agent runs all the same
            self._settings, self._complaint = Settings(), str(error)
            remark(self._complaint)

    def hooks(self, label: str = "") -> Definitions:
        return definitions(self.kind, self.socket, self.timeout, launched=True, label=label)

    @asynccontextmanager
    async def lease(self) -> AsyncIterator[Lease]:
        started = False
        try:
            started = client.ensure_daemon(self.socket)
        except (UserError, OSError) as error:
            remark(f"running without the pad: {str(error).removesuffix(self._complaint).rstrip(': ')}")
        if not started:
            self._mention_another_version()
        describe = Describe(self.label or Path.cwd().name, str(Path.cwd()))
        lease = Lease(self.socket, self.kind, describe, terminal.locate(self._settings.go_there))
        with ExitStack() as stack:
            if self.title:
                lease.on_row = stack.enter_context(terminal.titled(describe.label))
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(lease.keep)
                yield lease
                tasks.cancel_scope.cancel()

    def _mention_another_version(self) -> None:
        with suppress(UserError):  # a daemon that is slow to answer must not keep the agent from starting
            if mismatch := client.other_version(client.status(self.socket, VERSION_PATIENCE)):
                remark(mismatch.line)
