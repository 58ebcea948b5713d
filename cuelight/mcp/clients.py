"""The shared server's clients. Each has a session and a row of its own, and none can hold up another."""

import json
import socket
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from socket import socket as Socket

import anyio
import anyio.to_thread
from anyio.abc import UNIXSocketStream
from anyio.streams.buffered import BufferedByteReceiveStream

from cuelight.errors import UserError, in_one_line
from cuelight.mcp import stand_in
from cuelight.mcp.channel import LONGEST_LINE, Channel
from cuelight.mcp.row import ServerRow
from cuelight.mcp.server import server_for
from cuelight.mcp.start import ANSWERS_WITHIN, Client
from cuelight.protocol import starting, transport


async def serve_all(daemon: Path, first: Socket, listeners: list[Socket]) -> None:
    present = {first}

    async def serve(caller: Socket) -> None:
        with suppress(Exception):  # Its stand-in finds its links closed, and asks again.
            await _serve(daemon, caller)
        present.remove(caller)
        if not present:
            tasks.cancel_scope.cancel()

    async def accept(listener: Socket) -> None:
        address = Path(listener.getsockname())
        ours = transport.identity(address)
        listener.setblocking(False)
        try:
            while True:
                await anyio.wait_readable(listener)
                with suppress(BlockingIOError, ConnectionError):
                    present.add(caller := listener.accept()[0])
                    tasks.start_soon(serve, caller)
        except OSError:
            pass  # We have no room for more, so the next client is to start another server.
        finally:
            listener.close()
            if transport.identity(address) == ours:
                address.unlink(missing_ok=True)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(serve, first)
        for listener in listeners:
            tasks.start_soon(accept, listener)


async def _serve(daemon: Path, caller: Socket) -> None:
    with ExitStack() as held:
        with anyio.fail_after(ANSWERS_WITHIN):
            async with await UNIXSocketStream.from_socket(caller) as greeting:
                await greeting.send(b".")
                passed = (await greeting.receive_fds(1, 2))[1]
                link, to_daemon = (held.enter_context(Socket(fileno=each)) for each in passed)
                fields = await BufferedByteReceiveStream(greeting).receive_until(b"\n", LONGEST_LINE)
        client = Client(*json.loads(fields))
        way = held.enter_context(closing(_WayToDaemon(to_daemon)))
        async with await UNIXSocketStream.from_socket(link) as stream:
            channel = Channel(stream)
            try:
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(channel.show_signs_of_life)
                    row = ServerRow(daemon, client, way.connect, partial(way.ensure_daemon, daemon), tasks)
                    await server_for(row, client.timeout).run_on(channel)
                    tasks.cancel_scope.cancel()
            except Exception as error:
                await channel.complain(in_one_line(error))


class _WayToDaemon:
    """The daemon finds a row from the process that connects. So the stand-in does that, below its agent."""

    def __init__(self, link: Socket) -> None:
        self._stand_in, self._passed, self._starting = link, ExitStack(), anyio.Lock()
        self.close = self._passed.close
        link.setblocking(False)

    async def ensure_daemon(self, daemon: Path) -> None:
        """The stand-in starts one too, since our own variables are those of some other client."""
        with suppress(UserError, OSError):
            async with self._starting:
                if not await anyio.to_thread.run_sync(starting.is_listening, daemon):
                    self._stand_in.send(stand_in.START)
                    await anyio.wait_readable(self._stand_in)
                    self._stand_in.recv(stand_in.CHUNK)

    def connect(self, daemon: Path, timeout: float) -> Socket:
        transport.connect(daemon, timeout).close()  # This raises if there is none, or it is another user's.
        self._passed.close()
        ours, theirs = socket.socketpair()
        self._passed.enter_context(theirs)  # A Mac can lose a descriptor that is closed on its way.
        socket.send_fds(self._stand_in, [b"."], [theirs.fileno()])
        return ours
