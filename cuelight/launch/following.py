"""A launcher while its agent runs: it keeps the lease and the title, and does the adapter's jobs."""

import socket
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

import anyio
import anyio.to_thread

from cuelight.checkout import POLL, read_checkout
from cuelight.launch import child
from cuelight.launch.lease import Lease
from cuelight.launch.reservation import Reservation
from cuelight.launch.task import follow_task
from cuelight.launch.title import titled
from cuelight.protocol import transport
from hooks.launch.interface import Agent, Job, Reader


class Following:
    def __init__(self, reservation: Reservation, has_title: bool, on_refusal: Callable[[str], None]) -> None:
        self._reservation, self._has_title, self._on_refusal = reservation, has_title, on_refusal

    def beside(self, agent: Agent, jobs: Sequence[Job], plugin_listener: socket.socket | None) -> int:
        return anyio.run(self._beside, agent, jobs, plugin_listener)

    def task(self, process: child.Child, command: list[str], reader: Reader | None) -> int:
        return anyio.run(self._task, process, command, reader)

    async def _beside(self, agent: Agent, jobs: Sequence[Job], plugin_listener: socket.socket | None) -> int:
        async with self._lease() as lease, AsyncExitStack() as stack:
            if plugin_listener:
                from cuelight.launch.plugins import listening

                await stack.enter_async_context(listening(self._reservation.kind, plugin_listener, lease))
            async with anyio.create_task_group() as tasks:
                for job in jobs:
                    tasks.start_soon(job, lease)
                status = await agent.ending()
                tasks.cancel_scope.cancel()
        return status

    async def _task(self, process: child.Child, command: list[str], reader: Reader | None) -> int:
        async with self._lease() as lease:
            return await follow_task(lease, process, command, reader)

    @asynccontextmanager
    async def _lease(self) -> AsyncIterator[Lease]:
        lease, description = Lease.taking_over(self._reservation), self._reservation.description
        lease.on_refusal = self._on_refusal
        async with AsyncExitStack() as stack, anyio.create_task_group() as tasks:
            if self._has_title:
                lease.on_row = stack.enter_context(titled(description["label"]))
            tasks.start_soon(lease.keep)
            if transport.remote_name():
                tasks.start_soon(_follow_checkout, lease, description["home"])
            yield lease
            tasks.cancel_scope.cancel()


async def _follow_checkout(lease: Lease, home: str) -> None:
    """The daemon cannot read this machine's files."""
    told = None
    while True:
        found = await anyio.to_thread.run_sync(read_checkout, home, home, abandon_on_cancel=True)
        if found != told:
            lease.say(told := found)
        await anyio.sleep(POLL)
