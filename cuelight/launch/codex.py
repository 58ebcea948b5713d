"""`cuelight codex`: through a private app-server where that is possible, else through hooks."""

import os
from pathlib import Path

import anyio

from cuelight import paths
from cuelight.errors import UserError, remark
from cuelight.launch import child
from cuelight.launch.launcher import Launch
from cuelight.launch.lease import Lease
from hooks.codex.arguments import NO_TITLE, Reading, read_arguments
from hooks.definitions import codex_flags


async def launch_codex(launch: Launch, arguments: list[str], use_hooks: bool) -> int:
    program, reading = child.find("codex"), read_arguments(arguments)
    if not reading.is_agent:
        return await (await child.start([program, *arguments], dict(os.environ))).wait()
    arguments = NO_TITLE * launch.title + arguments
    async with launch.lease() as lease:
        if not use_hooks:
            try:
                return await _with_server(lease, program, arguments, reading)
            except UserError as obstacle:
                remark(f"using hooks, because {obstacle}")
        flags = codex_flags(launch.hooks())
        _explain_review_once(flags)
        return await (await child.start([program, *flags, *arguments], lease.environment)).wait()


async def _with_server(lease: Lease, program: str, arguments: list[str], reading: Reading) -> int:
    from cuelight.launch.private_server import private_server

    if reading.obstacle:
        raise UserError(f"a private server cannot take `{reading.obstacle}`")
    async with private_server(program, reading.server_flags, lease.environment) as server:
        directory = [] if reading.names_directory else ["-C", str(Path.cwd())]
        command = [program, "--remote", f"unix://{server.socket}", *directory, *arguments]
        codex = await child.start(command, lease.environment)
        await server.end_with_launcher(codex.pid)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(server.follow, lease)
            status = await codex.wait()
            tasks.cancel_scope.cancel()
    return status


def _explain_review_once(flags: list[str]) -> None:
    """Codex asks again whenever the definitions change, and so this is said again too."""
    explained, wanted = paths.state_folder() / "codex-hooks-explained", "\n".join(flags).encode()
    try:
        if not (explained.exists() and explained.read_bytes() == wanted):
            remark("Codex will ask you to review Cuelight's hooks; the row stays idle until you trust them")
            paths.private(explained.parent)
            explained.write_bytes(wanted)
    except (OSError, UserError):
        pass  # it is only said once more
