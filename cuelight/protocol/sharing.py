"""A socket for one other machine. Whatever connects to it is that machine to the daemon, and nothing else.

We only put one line in front of each connection, and then pass its bytes both ways.
"""

from contextlib import closing, suppress
from pathlib import Path
from socket import socket as Socket

import anyio
from anyio.abc import SocketListener, SocketStream, UNIXSocketStream

from cuelight.devices.interrupts import until_interrupted
from cuelight.errors import NoDaemon, UserError, remark
from cuelight.protocol import starting, transport, wire
from cuelight.protocol.claim import listening
from cuelight.protocol.revival import Revival

_LOST = (OSError, UserError, anyio.BrokenResourceError, anyio.ClosedResourceError)


async def share(daemon: Path, host: str, path: Path) -> int:
    if daemon.resolve().is_relative_to(path.parent.resolve()):
        raise UserError(f"{path.parent} also holds the daemon's own socket; choose a folder of its own")
    starting.ensure_daemon(daemon)
    with until_interrupted(), listening(path) as claim:
        remark(f"what connects to {path} is {host}, and sees only its own rows; Ctrl-C ends that")
        await serve(claim.listener, daemon, host)
    return 0


async def serve(listener: Socket, daemon: Path, host: str) -> None:
    async def reach_daemon() -> Socket:
        """The other machine cannot start a daemon that has died, so we do."""
        with suppress(NoDaemon):
            return transport.connect(daemon, 0)
        await revival.attempt()
        return transport.connect(daemon, 0)

    async def connect(far: SocketStream) -> None:
        with suppress(*_LOST):
            async with far, await UNIXSocketStream.from_socket(await reach_daemon()) as near:
                await near.send(wire.line(wire.ViaHello(version=wire.VERSION, host=host)))
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(_copy, far, near)
                    await _copy(near, far)
                    tasks.cancel_scope.cancel()

    with closing(Revival(daemon)) as revival:
        async with await SocketListener.from_socket(listener) as accepting:
            await accepting.serve(connect)


async def _copy(source: SocketStream, sink: SocketStream) -> None:
    with suppress(*_LOST):
        async for chunk in source:
            await sink.send(chunk)
    with suppress(*_LOST):
        await sink.send_eof()
