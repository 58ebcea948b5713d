"""A launcher whose agent has a row for each conversation, and none of its own."""

import signal
from collections.abc import Awaitable, Callable
from pathlib import Path
from subprocess import Popen

import anyio
import anyio.to_thread
from msgspec.structs import replace

from cuelight.errors import UserError
from cuelight.launch import child
from cuelight.launch.following import LaunchersLease
from cuelight.launch.remarks import Remarks
from cuelight.protocol import starting
from cuelight.protocol.greeting import Fields
from hooks.launch.interface import RowHolder, Rowless
from hooks.launch.kept_rows import KeptRows
from scenes.messages import Describe, End
from scenes.model import Terminal
from scenes.names import folder_name
from scenes.words import text


class RowlessLauncher:
    def __init__(
        self,
        socket: Path,
        kind: str,
        description: Fields,
        terminal: Fields,
        remarks: Remarks,
        agent: Popen[bytes],
    ) -> None:
        self._socket, self._kind, self._remarks, self._agent = socket, kind, remarks, agent
        self._own, self._terminal = Describe(**description), Terminal(**terminal)

    def run(self, job: Callable[[Rowless], Awaitable[None]]) -> None:
        anyio.run(self._run, job)

    def open_row(self, describe: Describe) -> RowHolder:
        own, folder = self._own, describe.cwd or self._own.cwd
        label = folder_name(folder) if own.is_automatic else own.label
        command = describe.command or own.command
        describe = replace(own, label=label, cwd=folder, home=folder, command=command, task=describe.task)
        lease = LaunchersLease(self._socket, self._kind, describe, self._terminal)
        lease.stays, lease.on_refusal = True, self._remarks.say_there_is_no_pad
        return self._kept.open(lease)

    def close_row(self, row: RowHolder, end: End) -> None:
        self._kept.close(row, end)

    async def wait(self) -> End:
        status = await child.wait(self._agent)
        if child.interruption(status) is signal.SIGINT:
            return End()
        return End(stay=True, reason=child.cause_of_end(status))

    def complain(self, trouble: str) -> None:
        self._remarks.say(trouble)

    async def _run(self, job: Callable[[Rowless], Awaitable[None]]) -> None:
        async with anyio.create_task_group() as starting:
            starting.start_soon(self._start_daemon)
            text.warm_up()  # An upgrade may have removed our files by the time of the first request.
            async with anyio.create_task_group() as keeping:
                self._kept = KeptRows(keeping)
                await job(self)
            starting.cancel_scope.cancel()

    async def _start_daemon(self) -> None:
        try:
            await anyio.to_thread.run_sync(starting.ensure_daemon, self._socket, abandon_on_cancel=True)
        except (UserError, OSError) as error:
            self._remarks.say_there_is_no_pad(str(error))
