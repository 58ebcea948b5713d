"""One Codex app-server for one terminal, with this launcher as its second client."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL
from typing import IO

import anyio
from anyio.abc import Process

from cuelight import __version__, paths
from cuelight.errors import UserError
from cuelight.launch.lease import Lease
from hooks.codex.arguments import OLDEST_SERVER, version_in
from scenes.messages import Report
from scenes.model import State

START_PATIENCE = 15.0


class PrivateServer:
    def __init__(self, socket: Path, watchdog: Process) -> None:
        self.socket, self._watchdog = socket, watchdog

    async def end_with_launcher(self, pid: int) -> None:
        assert self._watchdog.stdin
        with suppress(anyio.BrokenResourceError):
            await self._watchdog.stdin.send(b"%d\n" % pid)

    async def follow(self, lease: Lease) -> None:
        # Loaded only now, while Codex is already starting.
        from hooks.codex.one_row import OneRow
        from hooks.codex.rpc import Broken, connect
        from hooks.codex.server_client import HEAD_START, ServerClient

        while True:
            await anyio.sleep(HEAD_START)
            try:
                async with connect(self.socket, __version__) as rpc:
                    await ServerClient(rpc, OneRow(lease.say, lease.cover).hear).run()
            except Broken as error:
                lease.say(Report(State.ERROR, f"Lost Codex's app-server: {error}"))


@asynccontextmanager
async def private_server(
    program: str, flags: list[str], environment: dict[str, str]
) -> AsyncIterator[PrivateServer]:
    """Raises UserError, before anything is on screen, if there can be none."""
    try:
        folder = Path(tempfile.mkdtemp(prefix="codex-", dir=paths.private(paths.runtime_folder())))
    except OSError as error:
        raise UserError(f"there is no room for a private server's socket: {error}") from None
    # In sessions of their own, these two outlive a closed terminal for long enough to tidy up.
    watchdog = await anyio.open_process(
        [*paths.PYTHON, "cuelight.launch.watchdog", folder],
        stdout=DEVNULL,
        stderr=DEVNULL,
        start_new_session=True,
    )
    try:
        server = PrivateServer(folder / "server.sock", watchdog)
        with tempfile.TemporaryFile(dir=folder) as complaints:
            process = await anyio.open_process(
                [program, "app-server", *flags, "--listen", f"unix://{server.socket}"],
                stdin=DEVNULL,
                stdout=DEVNULL,
                stderr=complaints,
                env=environment,
                start_new_session=True,
            )
            await server.end_with_launcher(process.pid)
            await _check_version(program)
            await _wait_for_socket(process, server.socket, complaints)
        yield server
    finally:
        with anyio.CancelScope(shield=True):
            await watchdog.aclose()


async def _check_version(program: str) -> None:
    done = await anyio.run_process([program, "--version"], stdin=DEVNULL, check=False)
    if version_in(done.stdout.decode(errors="replace")) < OLDEST_SERVER:
        raise UserError(f"a private server needs Codex {'.'.join(map(str, OLDEST_SERVER))} or later")


async def _wait_for_socket(process: Process, socket: Path, complaints: IO[bytes]) -> None:
    with anyio.move_on_after(START_PATIENCE):
        while process.returncode is None and not socket.exists():
            await anyio.sleep(0.01)
    if not socket.exists():
        complaints.seek(0)
        last_words = complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise UserError(f"Codex's app-server did not start ({last_words or 'it gave no reason'})")
