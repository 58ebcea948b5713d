"""A program that runs to its end with a row, Stop, and its result."""

import shlex
from pathlib import Path
from subprocess import PIPE

import anyio

from cuelight.launch import child
from cuelight.launch.lease import Lease
from hooks.launch import Reader
from scenes.commands import LONGEST_UNWRAPPED
from scenes.messages import Order, Receipt, Report, Stop, Work
from scenes.model import State


async def run_task(
    lease: Lease, command: list[str], stdin: int | None = None, reader: Reader | None = None
) -> int:
    stopped = False
    async with anyio.create_task_group() as stopping:
        process = await child.start(command, lease.environment, stdin, PIPE if reader else None)

        def obey(order: Order) -> None:
            nonlocal stopped
            if isinstance(order, Stop):
                if lands := process.returncode is None:
                    stopped = True
                    stopping.start_soon(child.stop, process)
                lease.say(Receipt(order.receipt, delivered=lands))

        lease.say(Report(State.RUNNING, stop=lease.id), obey)
        if not reader:
            lease.say(Work({lease.id: shlex.join([Path(command[0]).name, *command[1:]])[:LONGEST_UNWRAPPED]}))
        result = await reader(process, lease) if reader else None
        status = await process.wait()
    if stopped:
        result = Report(State.CANCELLED)
    elif status != 0 and not (result and result.state is State.ERROR):
        interrupted = -status in child.INTERRUPTIONS
        result = Report(State.CANCELLED if interrupted else State.ERROR, f"exit status {status}")
    lease.say(result or Report(State.SUCCESS))
    await lease.end_with_result()
    return status
