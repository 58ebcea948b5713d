"""What a launcher does beside Codex: it follows its private server, and replaces any part that is killed."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import anyio
import anyio.to_thread

from hooks.codex.private.rows import PrivateRows
from hooks.codex.private.server import PrivateServer
from hooks.codex.server import dialect
from hooks.codex.server.feed import CONNECTED, follow_server
from hooks.codex.server.rpc import Broken, Rpc, connect
from hooks.errors import AgentError
from hooks.install.checks import repository_of
from hooks.launch.interface import RowHolder
from hooks.launch.kept_rows import KeptRows
from hooks.plugin.terminal_rows import TerminalRows
from scenes.messages import Report
from scenes.model import State

RECONNECT, AFTER_FAILURE = 0.25, 2.0
ALLOWANCE = 1000  # A launcher holds up nobody else, so it reads a frame of any size.


async def follow(
    server: PrivateServer,
    folder: str,
    private_folder: Callable[[], Path],
    chats: list[str],
    lease: RowHolder,
) -> None:
    """`folder` is the one that the terminal has been given, if any. `chats` gains each that it shows."""

    def switch(thread: str) -> None:
        chats[:] = [thread]

    def note(state: str) -> None:
        if state != CONNECTED:
            rows.lose_server()
        elif not chats:
            tasks.start_soon(show_dialogs)

    async def show_dialogs() -> None:
        with suppress(Broken):
            async with connect(server.socket, ALLOWANCE) as rpc:
                wishes = await _wishes_at_start(rpc, folder)
                if wishes and not ((await rpc.call(dialect.ListLoaded())).data or chats):
                    lease.note_first_word()
                    lease.say(Report(State.WAITING_FOR_REPLY, f"Codex asks you to {' and '.join(wishes)}"))

    async def mend_server() -> None:
        """Codex's terminal finds its way back by itself, and resumes its chat."""
        await anyio.sleep(RECONNECT)
        try:
            if server.has_gone():
                private_folder()
                await anyio.to_thread.run_sync(server.start)
        except (AgentError, OSError):
            await anyio.sleep(AFTER_FAILURE)

    async with anyio.create_task_group() as tasks:
        further = KeptRows(tasks)
        rows = PrivateRows(
            TerminalRows(lambda *_: further.open(lease.another()), further.close, lease), switch
        )
        tasks.start_soon(_keep_watchdog, server)
        await follow_server(server.socket, ALLOWANCE, rows, note, mend_server, since=server.started)


async def _keep_watchdog(server: PrivateServer) -> None:
    while True:
        await anyio.to_thread.run_sync(server.watchdog.wait, abandon_on_cancel=True)
        with suppress(OSError):
            server.start_watchdog()
        await anyio.sleep(AFTER_FAILURE)


async def _wishes_at_start(rpc: Rpc, folder: str) -> list[str]:
    """The terminal opens no chat until these are settled, and tells the server nothing of its dialogs."""
    account = await rpc.call(dialect.ReadAccount())
    projects = (await rpc.call(dialect.ReadConfig())).config.get("projects") or {}
    listed = (await rpc.call(dialect.ListHooks([folder] if folder else []))).data
    hooks = [hook for each in listed for hook in each.hooks]
    wishes = {
        "sign in": account.requires_openai_auth and not account.account,
        "trust its folder": folder and not _is_known(Path(folder), projects),
        "review hooks": any(hook.enabled and hook.trust_status not in dialect.TRUSTED for hook in hooks),
    }
    return [wish for wish, is_open in wishes.items() if is_open]


def _is_known(folder: Path, projects: dict[str, object]) -> bool:
    """Codex goes by the folder, or else by its repository. A worktree counts as the one that it is from."""
    root = repository_of(folder)
    with suppress(OSError, ValueError):
        root = Path((root / ".git").read_text().removeprefix("gitdir: ").partition("/.git/")[0])
    return str(folder) in projects or str(root) in projects
