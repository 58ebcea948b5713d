"""Decodes a large message in a process of its own.

A thread would not do, because decoding holds the interpreter's lock from start to finish. The decoder
must be a function that can be pickled, and must abridge what it returns.
"""

import gc
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from subprocess import DEVNULL
from typing import NamedTuple, TypeVar

import msgspec

Value = TypeVar("Value")

LARGE = 128 << 10  # bytes; the worst message of this size takes a few milliseconds
PATIENCE = 20
_COMMAND = [sys.executable, "-c", "from hooks.decoding.worker import main; main()"]
ROOT = Path(__file__).resolve().parents[2]  # from here, no project's own `hooks` can stand in for ours


class Unreadable(NamedTuple):
    reason: str


def decode_here(decode: Callable[[bytes], Value], data: bytes) -> Value | Unreadable:
    try:
        return decode(data)
    except (msgspec.DecodeError, ValueError, RecursionError, MemoryError) as error:
        return Unreadable(str(error)[:300] or "out of memory")


async def decode_elsewhere(decode: Callable[[bytes], Value], chunks: list[bytes]) -> Value | Unreadable:
    import anyio  # the worker itself starts sooner without it

    try:
        with anyio.fail_after(PATIENCE):
            async with await anyio.open_process(_COMMAND, cwd=ROOT, stderr=DEVNULL) as worker:
                assert worker.stdin and worker.stdout
                await worker.stdin.send(pickle.dumps(decode))
                for chunk in chunks:
                    await worker.stdin.send(chunk)
                await worker.stdin.aclose()
                output = b"".join([chunk async for chunk in worker.stdout])
        result: Value | Unreadable = pickle.loads(output)
    except (OSError, EOFError, pickle.UnpicklingError, anyio.BrokenResourceError) as error:
        return Unreadable(f"the process that reads large messages failed ({type(error).__name__})")
    return result


def main() -> None:
    os.nice(5)  # a press comes first
    gc.disable()
    decode = pickle.load(sys.stdin.buffer)
    pickle.dump(decode_here(decode, sys.stdin.buffer.read()), sys.stdout.buffer)
