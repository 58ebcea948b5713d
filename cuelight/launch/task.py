"""A program that runs to its end with a row, Stop, and its result."""

import asyncio
import shlex
import signal
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import Popen

import anyio
import anyio.to_thread
import psutil

from cuelight.launch import child
from cuelight.launch.lease import Lease
from hooks.launch.interface import Reader
from hooks.processes import POLITE, end_trees
from scenes.messages import End, Order, Receipt, Report, Stop, Work
from scenes.model import State
from scenes.words.commands import LONGEST_UNWRAPPED


async def follow_task(lease: Lease, process: Popen[bytes], command: list[str], reader: Reader | None) -> int:
    stopped = False
    async with anyio.create_task_group() as stopping:

        def obey(order: Order) -> None:
            nonlocal stopped
            if isinstance(order, Stop):
                if lands := process.poll() is None:
                    stopped = True
                    stopping.start_soon(_stop, process)
                lease.say(Receipt(order.receipt, delivered=lands))

        lease.say(Report(State.RUNNING, stop=lease.id), obey)
        if not reader:
            lease.say(Work({lease.id: shlex.join([Path(command[0]).name, *command[1:]])[:LONGEST_UNWRAPPED]}))
        result = await reader(await _output_of(process), lease) if reader else None
        status = await child.wait(process)
    if stopped:
        result = Report(State.CANCELLED)
    elif status != 0 and not (result and result.state is State.ERROR):
        is_cancelled = child.interruption(status) in (signal.SIGINT, signal.SIGTERM)
        result = Report(State.CANCELLED if is_cancelled else State.ERROR, child.cause_of_end(status))
    lease.say(result or Report(State.SUCCESS))
    # A plain success, with no answer to read, is up only for a moment.
    await lease.end(End(stay=True) if result and result.state is not State.CANCELLED else End(linger=True))
    return status


async def _output_of(process: Popen[bytes]) -> asyncio.StreamReader:
    lines, loop = asyncio.StreamReader(sys.maxsize), asyncio.get_running_loop()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), process.stdout)
    return lines


async def _stop(process: Popen[bytes]) -> None:
    with suppress(psutil.Error):
        if process.poll() is None:
            await anyio.to_thread.run_sync(end_trees, [psutil.Process(process.pid)], POLITE)
