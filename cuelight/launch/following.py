"""A launcher while its agent runs: it keeps the lease and the title, and does the agent's folder's jobs."""

import signal
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from socket import socket as Socket
from subprocess import Popen

import anyio
import anyio.to_thread

from cuelight.checkout import files_behind, read_checkout
from cuelight.launch import child
from cuelight.launch.lease import Lease
from cuelight.launch.title import titled
from cuelight.protocol import greeting
from hooks.launch.interface import Job
from hooks.signs import Signs
from scenes.messages import End
from scenes.words import text


class LaunchersLease(Lease):
    async def keep(self) -> None:
        async with anyio.create_task_group() as tasks:
            if greeting.remote_name():
                tasks.start_soon(self._follow_checkout)
            await super().keep()
            tasks.cancel_scope.cancel()

    async def _follow_checkout(self) -> None:
        """The daemon cannot read this machine's files."""
        told, home, looks = None, self.describe.home, self.looks()
        while True:
            found = await anyio.to_thread.run_sync(read_checkout, home, home, abandon_on_cancel=True)
            if found != told:
                self.say(told := found)
            files = await anyio.to_thread.run_sync(files_behind, home, abandon_on_cancel=True)
            await looks.wait(Signs.in_files(*files))


def keep_row(lease: Lease, has_title: bool, follow: Callable[[], Awaitable[int]]) -> int:
    async def keep() -> int:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(lease.keep)
            status = await follow()
            tasks.cancel_scope.cancel()
        return status

    if not has_title:
        return anyio.run(keep)
    with titled(lease.describe.label) as lease.on_row:
        return anyio.run(keep)


async def follow_agent(
    lease: Lease, agent: Popen[bytes], jobs: Sequence[Job], plugin_pipe: Socket | None, silence: str
) -> int:
    text.warm_up()  # An upgrade may have removed our files by the time of its first request.
    lease.await_first_word(silence)
    async with anyio.create_task_group() as tasks:
        for job in jobs:
            tasks.start_soon(job, lease)
        if plugin_pipe:
            from cuelight.launch import plugins

            status = await plugins.listen(plugin_pipe, lease, partial(child.wait, agent))
        else:
            status = await child.wait(agent)
        # This comes first, since a job that is cancelled may say that the agent is idle.
        await lease.end(_end_of(status, is_headless=bool(lease.describe.task)))
        tasks.cancel_scope.cancel()
    return status


def _end_of(status: int, is_headless: bool) -> End:
    """Whoever quits an agent is looking at it. Nobody need be there when a headless one has finished."""
    interruption = child.interruption(status)
    if interruption is signal.SIGINT:
        return End()
    if status == 0 and not interruption:
        return End(stay=is_headless)
    return End(stay=True, reason=child.cause_of_end(status))
