"""`cuelight codex`: through a private app-server where that is possible, else through hooks."""

from functools import partial
from pathlib import Path

from hooks.codex.arguments import NO_TITLE, Reading, hook_flags, read_arguments, tool_flags
from hooks.codex.server.private import private_server
from hooks.errors import AgentError
from hooks.launch.interface import Launch, Row, RowHolder

RECONNECT = 0.25
ALLOWANCE = 1000  # A launcher holds up nobody else, so it reads a frame of any size.

_REVIEW = "Codex will ask you to review Cuelight's hooks; the row stays idle until you trust them"


def launch(launch: Launch, arguments: list[str]) -> int:
    if not read_arguments(arguments).is_agent:
        return launch.start(arguments).wait()
    arguments = tool_flags(launch) + arguments
    reading = read_arguments(arguments)
    if launch.title:
        arguments = NO_TITLE + arguments
    row = launch.take_row(home=reading.directory)
    if "--hooks" not in launch.switches:
        try:
            return _with_server(launch, row, arguments, reading)
        except AgentError as obstacle:
            launch.remark(f"using hooks, because {obstacle}")
            row.report("idle", f"Using hooks, because {obstacle}")
    flags = hook_flags(launch.hooks())
    launch.remark(_REVIEW, once_for="\n".join(flags))  # Codex asks again whenever these change
    return row.follow(launch.start([*flags, *arguments], row.environment))


def _with_server(launch: Launch, row: Row, arguments: list[str], reading: Reading) -> int:
    if reading.obstacle:
        raise AgentError(f"a private server cannot take `{reading.obstacle}`")
    with private_server(
        launch.program, reading.server_flags, row.environment, launch.private_folder
    ) as server:
        directory = [] if reading.directory else ["-C", str(Path.cwd())]
        codex = launch.start(["--remote", f"unix://{server.socket}", *directory, *arguments], row.environment)
        server.end_with_launcher(codex.pid)
        return row.follow(codex, partial(_follow, server.socket))


async def _follow(socket: Path, lease: RowHolder) -> None:
    import anyio

    from hooks.codex.server.feed import CONNECTED, follow_server
    from hooks.codex.server.one_row import OneRow
    from scenes.messages import Report
    from scenes.model import State

    def note(state: str) -> None:
        if state != CONNECTED:
            lease.say(Report(State.ERROR, f"Lost Codex's app-server: {state}"))

    row = OneRow(lease.say, lease.cover)
    await follow_server(socket, ALLOWANCE, row.hear, note, partial(anyio.sleep, RECONNECT))
