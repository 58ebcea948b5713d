"""`cuelight run` and `cuelight codex-exec`: a program with a row, Stop, and its result."""

import os
import select
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from subprocess import DEVNULL, PIPE
from typing import TextIO

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from cuelight.errors import remark
from cuelight.launch import child
from cuelight.launch.launcher import Launch
from cuelight.launch.lease import Lease
from hooks.codex.exec_stream import read_step
from scenes.messages import Order, Receipt, Report, Stop
from scenes.model import State
from scenes.text import block

INPUT_PATIENCE = 1.0

# Reads the program's output to its end, and returns what it said of the result.
Reader = Callable[[Process, Lease], Awaitable[Report | None]]


async def run_program(launch: Launch, command: list[str]) -> int:
    return await _run(launch, [child.find(command[0]), *command[1:]])


async def run_codex_exec(launch: Launch, prompt: str, arguments: list[str]) -> int:
    command = [child.find("codex"), "exec", "--json", *arguments, "--", prompt]
    return await _run(launch, command, None if prompt == "-" or _has_input() else DEVNULL, _read_codex)


def _has_input() -> bool:
    """Codex adds piped input to the prompt, and would wait for ever on a pipe that is merely open."""
    if os.isatty(0):
        return False
    if select.select([0], [], [], INPUT_PATIENCE)[0]:
        return True
    remark("standard input is silent, so it is ignored; give the prompt as - to wait for it")
    return False


async def _run(
    launch: Launch, command: list[str], stdin: int | None = None, reader: Reader | None = None
) -> int:
    stopped = False
    async with launch.lease() as lease:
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


async def _read_codex(process: Process, lease: Lease) -> Report | None:
    assert process.stdout
    lines = BufferedByteReceiveStream(process.stdout)
    result, answer = None, ""
    with suppress(anyio.IncompleteRead):
        while True:
            step = read_step(await lines.receive_until(b"\n", sys.maxsize))
            if step.thread:
                lease.cover(step.thread)
            answer = step.answer or answer
            _show(step.remark, sys.stderr)
            _show(step.answer, sys.stdout)
            if step.state in (State.SUCCESS, State.ERROR):
                result = Report(step.state, (step.remark or answer)[:1000])
    return result


def _show(text: str, stream: TextIO) -> None:
    if text:
        with suppress(OSError):  # a closed pipe is no reason to abandon the task
            print(block(text, sys.maxsize - 1) if stream.isatty() else text, file=stream, flush=True)
