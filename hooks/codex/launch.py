"""`cuelight codex`: through a private app-server where that is possible, else through hooks."""

from functools import partial
from pathlib import Path

import anyio

from hooks.codex.arguments import NO_TITLE, Reading, hook_flags, read_arguments, tool_flags
from hooks.codex.feed import CONNECTED, AppServerFeed
from hooks.codex.one_row import OneRow
from hooks.codex.private_server import private_server
from hooks.errors import AgentError
from hooks.launch import Launch, RowHolder
from scenes.messages import Report
from scenes.model import State

RECONNECT = 0.25

_REVIEW = "Codex will ask you to review Cuelight's hooks; the row stays idle until you trust them"


async def launch_codex(launch: Launch, arguments: list[str]) -> int:
    if not read_arguments(arguments).is_agent:
        return await (await launch.start(arguments)).wait()
    arguments = tool_flags(launch) + arguments
    reading = read_arguments(arguments)
    if launch.title:
        arguments = NO_TITLE + arguments
    async with launch.lease(home=reading.directory) as lease:
        if "--hooks" not in launch.switches:
            try:
                return await _with_server(launch, lease, arguments, reading)
            except AgentError as obstacle:
                launch.remark(f"using hooks, because {obstacle}")
                lease.say(Report(State.IDLE, f"Using hooks, because {obstacle}"))
        flags = hook_flags(launch.hooks())
        launch.remark_once(_REVIEW, about="\n".join(flags))  # Codex asks again whenever these change
        return await (await launch.start([*flags, *arguments], lease.environment)).wait()


async def _with_server(launch: Launch, lease: RowHolder, arguments: list[str], reading: Reading) -> int:
    if reading.obstacle:
        raise AgentError(f"a private server cannot take `{reading.obstacle}`")
    flags, environment = reading.server_flags, lease.environment
    async with private_server(launch.program, flags, environment, launch.private_folder) as server:
        directory = [] if reading.directory else ["-C", str(Path.cwd())]
        codex = await launch.start(
            ["--remote", f"unix://{server.socket}", *directory, *arguments], environment
        )
        await server.end_with_launcher(codex.pid)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_follow, server.socket, lease)
            status = await codex.wait()
            tasks.cancel_scope.cancel()
    return status


async def _follow(socket: Path, lease: RowHolder) -> None:
    def note(state: str) -> None:
        if state != CONNECTED:
            lease.say(Report(State.ERROR, f"Lost Codex's app-server: {state}"))

    await AppServerFeed(socket).run(
        OneRow(lease.say, lease.cover).hear, note, partial(anyio.sleep, RECONNECT)
    )
